"""Learners of decision trees."""
