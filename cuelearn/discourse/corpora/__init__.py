"""Readers that turn corpus files into the plain types."""
