"""Decides which notes an index holds: new versions, removed patients, and changed ids."""
