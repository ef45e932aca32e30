_target_: transformers.get_cosine_schedule_with_warmup
num_warmup_steps: 100
num_training_steps: all_steps  # stands for the training's number of steps
