"""Options in, Result out. A folder for each topic of the menu, with each analysis beside its helpers."""
