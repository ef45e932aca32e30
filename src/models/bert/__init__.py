"""Pretrained transformer encoders, as they are."""
