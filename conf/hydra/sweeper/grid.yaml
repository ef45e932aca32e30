defaults:
  - basic

max_batch_size: ${oc.select:jobs,null}
