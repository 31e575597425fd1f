"""The what-if profiler: a panel for each predictor, all following whichever one is dragged."""
