"""`medsyn report`: the paper's tables, tests and figure from a sweep."""
