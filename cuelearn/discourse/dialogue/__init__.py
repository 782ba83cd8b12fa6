"""Levin et al.'s (2003) analyzer: parse arguments, cut units, classify domain actions."""
