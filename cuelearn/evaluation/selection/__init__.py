"""Rank features, and search for the best set of them."""
