"""Embeds a few phrases with NumPy alone. Importing torch would take most of a query's time."""
