"""Models as source code."""
