"""The decision tree, and how rows travel down it."""
