"""Changes to tables and columns. Each gives a new one that shares whatever it left alone.

What text means is left to `data.cells`, so the modules that read text load pyarrow.
"""
