"""C4.5, grown a level at a time for many nodes, and many trees, at once."""
