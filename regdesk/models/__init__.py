"""The interface of a fitted model, what follows from it, and a folder for each kind."""
