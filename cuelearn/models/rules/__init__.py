"""Rules and rule sets."""
