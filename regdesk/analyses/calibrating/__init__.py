"""Reading amounts off a standard curve."""
