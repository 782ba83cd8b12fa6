"""The experiments of the four papers, on any corpus of the right kind."""
