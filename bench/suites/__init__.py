"""The scoreboard's suites: launches of the kernels in ../kernels, each with a NumPy check of its result."""
