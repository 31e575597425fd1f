"""The immutable typed table, its edits, and its readers and writers."""
