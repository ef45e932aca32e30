_target_: torch.optim.SGD
lr: ${oc.select:model.learning_rate,null}
momentum: 0.9
