# gensim's skip-gram with negative sampling.
_target_: medsyn.models.word2vec.Word2vec
dim: 600
window: 5
negatives: 5
min_count: 5
epochs: 5  # 0 leaves the vectors untrained
lowercase: true
workers: 1  # more are faster, but two runs with one seed then differ
