# The paper's own data: MIMIC-III in mimic/, and ShARe/CLEF 2013 unpacked in share/train/ and
# share/test/. The paper gives neither its splits nor its choice of notes, so those here are a guess.
defaults:
  - files
  - _self_

root: null
notes: ${data.root}/mimic
categories: [Discharge summary, ECG, Echo, Radiology]  # the kinds that ShARe has
tune: ${data.root}/share/train
test: ${data.root}/share/test
link_admissions: true
published: {notes: 213466, tune: 1275, test: 599}
