"""Views of a Result. Only these round numbers."""
