"""Hydra configs, installed as `medsyn.conf`."""
