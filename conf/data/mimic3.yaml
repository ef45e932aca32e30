# MIMIC-III: the folder with NOTEEVENTS, DIAGNOSES_ICD, ADMISSIONS and PATIENTS.
defaults:
  - files
  - _self_

root: null
notes: ${data.root}
