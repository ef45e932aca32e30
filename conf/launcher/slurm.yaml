# @package _global_
# Each job as a SLURM job, with a task for each device. Logs are in OUT/.submitit.
# Set hydra.launcher.partition, .account and .qos as your cluster needs.
defaults:
  - override /hydra/launcher: submitit_slurm

jobs: null  # how many are submitted at once; null is all
hydra:
  mode: MULTIRUN
  launcher:
    name: medsyn
    nodes: ${oc.select:trainer.num_nodes,1}
    tasks_per_node: ${oc.select:trainer.devices,1}
    gpus_per_node: ${oc.select:gpus,null}
    cpus_per_task: 4
    mem_gb: 32
    timeout_min: 720
    max_num_timeout: 60  # requeues at the time limit; those after pre-emption are not counted
    additional_parameters:
      requeue: true
    setup:
      - export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK  # from 22.05, srun may not inherit it
      - export SLURM_KILL_BAD_EXIT=1  # a rank that dies ends the others
