# An OMOP CDM export: NOTE, CONDITION_OCCURRENCE, and optionally VISIT_OCCURRENCE and PERSON.
defaults:
  - files
  - _self_

root: null
notes: ${data.root}
