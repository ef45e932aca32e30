# Any transformers encoder, fine-tuned on pairs of synonyms.
_target_: medsyn.models.contrastive.module.Contrastive
pretrained: sentence-transformers/all-MiniLM-L6-v2  # a Hugging Face name or a folder

pairs:
  vocabularies: []  # files that add to the default set; `none` drops that set
  types: [finding]  # of the vocabularies' concepts to learn from; null is all
  max_words: 4  # of their names: longer ones are costly, and seldom written
  definitions: false  # true adds those in data.notes, as in "heart failure (HF)"
  gold: null  # a gold training split, written like data.tune
  withhold: false  # true leaves out each concept of data.tune and data.test

loss: info_nce  # or multi_similarity, SapBERT's
temperature: 0.1  # of info_nce
dropout: 0.0

epochs: 5  # 0 leaves the encoder as it is
max_steps: -1  # stops sooner than `epochs`; -1 is no limit
batch_pairs: 128
optimizer: adam
learning_rate: 0.0001
embedding_rate: 30  # the wordpieces' rate, as a multiple of that
schedule: linear
warmup: 0.05
max_gradient_norm: 1.0
