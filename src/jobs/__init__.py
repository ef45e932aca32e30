"""What the training and evaluation commands share: from a Hydra config to a job."""
