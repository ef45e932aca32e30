"""Faster equivalents of the LSTM's plain recurrence."""
