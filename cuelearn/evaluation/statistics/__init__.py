"""Intervals, significance tests and agreement between coders."""
