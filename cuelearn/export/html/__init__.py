"""Models and reports as web pages."""
