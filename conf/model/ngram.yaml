# The share of the query's character n-grams that a candidate has too. Needs no training.
_target_: medsyn.models.ngram.Ngram
n: 3
lowercase: true
