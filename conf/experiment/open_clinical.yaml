# @package _global_
# The paper's study on VAERS reports and physical examinations, sized for two cores. Set data.root.
# A VAERS mention's concept is among its report's codes, so the models that rank by codes are also
# scored with that one code hidden.
defaults:
  - /study@_global_
  - override /data: open_clinical

bert: google-bert/bert-base-cased
teacher_tokens: null  # so that the warm start copies the very Word2vec that is scored
trainer:
  val_check_interval: 300
  limit_val_batches: 10

hydra:
  sweeper:
    params:
      model: >-
        word2vec, variant/bigram, ngram, variant/fourgram, med2vec,
        context2vec, context2vec_med2vec, mimick,
        elmo, elmo_med2vec_in, elmo_med2vec_out, bert, sentence_transformer,
        variant/elmo_cold, variant/elmo_words, variant/elmo_no_sentence,
        variant/word2vec_untrained, variant/med2vec_untrained,
        variant/context2vec_untrained, variant/elmo_untrained,
        hybrid
      layer: 0, 1, 2, 4, 8, 12
      with_own_code: true, false
