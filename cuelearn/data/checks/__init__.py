"""Warnings and errors for tables that were probably misread."""
