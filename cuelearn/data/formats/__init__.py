"""The file formats: each hands over column names and rows of text."""
