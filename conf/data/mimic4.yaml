# MIMIC-IV: a folder that holds hosp/ and MIMIC-IV-Note's note/, at any depth.
defaults:
  - files
  - _self_

root: null
notes: ${data.root}
