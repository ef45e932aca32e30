# Generated on first use.
caveat: "The demo notes are synthetic: figures on them say nothing about quality."
root: null
source:
  _target_: medsyn.data.demo.write_demo
  patients: 300
  seed: 0
notes: ${data.root}/notes.jsonl
tune: ${data.root}/tune.jsonl
test: ${data.root}/test.jsonl
types: null
