"""Rules whose points add up."""
