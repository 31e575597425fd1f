"""Reading the data file again, using another, and noticing that one has moved or changed."""
