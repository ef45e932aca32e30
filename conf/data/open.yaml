# Open English text, with three benchmarks that are ranked apart: see docs/data.md.
defaults:
  - files
  - _self_

root: null
notes:
  - ${data.root}/text/medquad.jsonl.gz
  - ${data.root}/text/cases.jsonl.gz
  - ${data.root}/ncbi-disease/NCBItrainset_corpus.txt
  - ${data.root}/bc5cdr/CDR_TrainingSet.PubTator.txt
tune:
  ncbi: ${data.root}/ncbi-disease/NCBIdevelopset_corpus.txt
  bc5cdr:
    paths: ${data.root}/bc5cdr/CDR_DevelopmentSet.PubTator.txt
    types: [Disease]
  undefined: ${data.root}/bc5cdr-undefined/dev.jsonl.gz
test:
  ncbi: ${data.root}/ncbi-disease/NCBItestset_corpus.txt
  bc5cdr:
    paths: ${data.root}/bc5cdr/CDR_TestSet.PubTator.txt
    types: [Disease]
  undefined: ${data.root}/bc5cdr-undefined/test.jsonl.gz
