_target_: torch.optim.AdamW
lr: ${oc.select:model.learning_rate,null}
weight_decay: 0.01
