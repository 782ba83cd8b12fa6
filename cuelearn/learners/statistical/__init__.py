"""Naive Bayes, nearest neighbours and the network."""
