"""Mixed models, for rows that come in groups."""
