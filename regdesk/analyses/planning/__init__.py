"""Planning a study, before there are data."""
