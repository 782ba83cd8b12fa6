"""The JSON form of every model."""
