"""Finding the way: the search box, and “Which model do I need?”."""
