# Any sentence-transformers model, on the mention's string alone. Needs no training.
_target_: medsyn.models.bert.sentence.SentenceEncoder
pretrained: sentence-transformers/all-MiniLM-L6-v2  # a Hugging Face name or a folder
prompt: null  # put before each string, such as "query: "; null is the model's own default
