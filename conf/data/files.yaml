# Your own data. Each of the first four keys takes a file, a folder or a list of them.
notes: null
admissions: null  # tables of diagnoses, admissions and patients, unless they lie among the notes
# A split may also map names to paths, or to {paths: ..., types: ...}. Each is then ranked apart.
tune: null
test: null

# Reading
encoding: null  # of all the files; null is what each declares, or Unicode, or Windows-1252
date_order: null  # dmy or mdy, for a file whose dates do not show it
columns:  # of a table of notes; null recognises the usual names
  id: null
  text: null
  patient: null
  admission: null
  codes: null
  date: null
  category: null
  age: null
  sex: null
  line: null  # numbers the rows of a note that is cut into several
  version: null  # a number or a time; of the rows of one note, the highest counts
  status: null  # a note that is deleted or entered in error does not count

# Training notes
categories: null  # to keep; null keeps all
sample: 1.0  # the share to keep, drawn by note id
drop_repeats: false  # true drops a sentence that its patient already has

# Gold mentions
types: null  # to keep; null keeps all
on_mismatch: stop  # or skip: a mention that does not fit its note is then counted and left out
link_admissions: false  # true finds a gold note's admission among its patient's notes
mrsty: null  # UMLS's MRSTY.RRF, to keep only concepts of these semantic types:
# the Disorder group, with Body Substance and Mental Process
semantic_types: [T019, T020, T033, T037, T046, T047, T048, T049, T050, T184, T190, T191, T031, T041]

caveat: null  # a warning to show with every figure on these data
