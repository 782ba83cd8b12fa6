"""Show where a model goes wrong, and how much it varies from fold to fold."""
