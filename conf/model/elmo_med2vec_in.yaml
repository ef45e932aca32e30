# model.med2vec holds the settings of a Med2vec to train first, or the folder of a trained one.
defaults:
  - elmo
  - med2vec@med2vec
  - _self_

_target_: medsyn.models.fusion.ElmoMed2vecIn
