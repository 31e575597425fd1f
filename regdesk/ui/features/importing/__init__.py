"""Reading a file or pasted cells from the window. `flow.import_data` is the way in."""
