"""Drawing plot descriptions: on screen with pyqtgraph, and as pictures."""
