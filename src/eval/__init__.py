"""Ranking and scoring under the protocol of Schumacher & Dredze 2019."""
