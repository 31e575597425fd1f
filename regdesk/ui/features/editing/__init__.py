"""Changing the data from the window: the grid's commands, and the forms of the Data menu."""
