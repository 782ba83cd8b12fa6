"""The best test of each feature at each node."""
