"""Grow one rule: the conditions that it may have, and the best one to add."""
