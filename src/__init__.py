"""medsyn learns from unlabelled clinical notes which phrases mean the same."""
