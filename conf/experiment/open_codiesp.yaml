# @package _global_
# The paper's study on CodiEsp's Spanish cases, sized for two cores. Set data.root.
# The codes derive from the gold concepts, so the rows that use them are optimistic.
defaults:
  - /study@_global_
  - override /data: codiesp

bert: google-bert/bert-base-multilingual-cased
teacher_tokens: null  # so that the warm start copies the very Word2vec that is scored
trainer:
  max_steps: 1000

hydra:
  sweeper:
    params:
      model: >-
        word2vec, variant/bigram, ngram, variant/fourgram, med2vec,
        context2vec, context2vec_med2vec,
        elmo, elmo_med2vec_in, elmo_med2vec_out, bert,
        variant/elmo_cold, variant/elmo_words, variant/elmo_no_sentence,
        variant/word2vec_untrained, variant/med2vec_untrained,
        variant/context2vec_untrained, variant/elmo_untrained,
        hybrid, variant/hybrid_no_backbone, variant/hybrid_untrained
      layer: 0, 1, 2, 4, 8, 12
      pooling: avg, max
