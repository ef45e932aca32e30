"""The models, the interface that they share, and top-k search."""
