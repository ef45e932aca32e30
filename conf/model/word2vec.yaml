# gensim's skip-gram with negative sampling. The default preset overrides `dim`.
defaults:
  - _self_
  - optional /preset/word2vec@_here_: ${preset}

_target_: medsyn.models.word2vec.Word2vec
dim: 600
window: 5
negatives: 5
min_count: 5
epochs: 5  # 0 leaves the vectors untrained
max_tokens: null  # of all epochs together: to stay near it, frequent words are skipped more often
lowercase: true
workers: ${oc.select:cpus,1}  # a SLURM job's cores, or 1. With more, two runs of one seed differ
