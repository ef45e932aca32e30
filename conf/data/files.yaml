# Your own files: JSONL or PubTator, plain or gzipped. Each key takes a path or a list.
notes: null
admissions: null  # MIMIC-III's ADMISSIONS, DIAGNOSES_ICD and PATIENTS, or their folder
# A split may also map names to paths, or to {paths: ..., types: ...}. Each is then ranked apart.
tune: null
test: null
types: null  # mention types to keep; null keeps all
caveat: null  # a warning to show with every figure on these data
