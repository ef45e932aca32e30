# Generated on first use, in the layouts of MIMIC-III and ShARe.
defaults:
  - files
  - _self_

caveat: "The demo notes are synthetic: figures on them say nothing about quality."
root: null
source:
  _target_: medsyn.data.demo.write_demo
  patients: 300
  seed: 0
notes: ${data.root}/mimic
tune: ${data.root}/share/train
test: ${data.root}/share/test
link_admissions: true
