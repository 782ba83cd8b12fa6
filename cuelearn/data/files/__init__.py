"""From a file's rows of text to a Dataset, and back."""
