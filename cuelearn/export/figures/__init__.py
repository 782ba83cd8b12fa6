"""Plots and graphs."""
