"""Each module here has `install(bench)`, which adds its commands and docks. They are found by themselves."""
