"""Training with Lightning: the run, its checkpoints, callbacks and cache."""
