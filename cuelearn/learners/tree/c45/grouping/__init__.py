"""Tests on groups of nominal values, as ``c4.5 -s`` makes them."""
