"""The window, the session and the workbench, on which features build."""
