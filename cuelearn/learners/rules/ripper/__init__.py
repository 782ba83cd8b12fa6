"""Separate and conquer: RIPPER, and the search built on it."""
