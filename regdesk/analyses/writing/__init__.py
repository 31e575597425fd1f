"""The user's own headings and notes."""
