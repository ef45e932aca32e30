# The values here are the paper's (preset=original). The default preset overrides some of them.
defaults:
  - _self_
  - optional /preset/med2vec@_here_: ${preset}

_target_: medsyn.models.med2vec.module.Med2vec

code_dim: 200
visit_dim: 200
window: 1  # how many of a patient's admissions to predict on each side
demographics: false  # whether the visit vector also reads age and sex
group_labels: null  # icd9 or icd10: predict neighbours' categories instead of their codes
l2: 0.001

epochs: 10  # 0 leaves the weights untrained
max_steps: -1  # stops sooner than `epochs`; -1 is no limit
batch_admissions: 100
optimizer: adadelta
learning_rate: 1.0
schedule: constant
max_gradient_norm: null
