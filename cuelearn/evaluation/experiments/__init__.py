"""Comparisons and curves."""
