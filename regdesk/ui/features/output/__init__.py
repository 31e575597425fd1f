"""The output pane."""
