"""What the commands do, as Python functions. `medsyn` offers them under its own name."""
