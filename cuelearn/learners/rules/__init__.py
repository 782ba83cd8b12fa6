"""Learners of if-then rules."""
