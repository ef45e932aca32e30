# BC5CDR's diseases (Li et al. 2016). Without data.root it is downloaded.
defaults:
  - files
  - _self_

root: null
folder: bc5cdr  # used if data.root holds it
source:
  _target_: medsyn.data.download.download_corpus
  urls:
    - https://github.com/JHnlp/BioCreative-V-CDR-Corpus/raw/master/CDR_Data.zip
  sha256:
    CDR_TrainingSet.PubTator.txt: 7afcec134e3d4871e74b0398d92850d3c9ac94c0bdc780003f2d60184c012bd8
    CDR_DevelopmentSet.PubTator.txt: 9e18d8e700168887a7919e62f67ac2ce2357e3f409a48ee992906abdd80fe3e5
    CDR_TestSet.PubTator.txt: a3c48d5f35bdfce20c2371778abedc9fd24d1da092207072e5181ad53c8d0e2f
notes: ${data.root}/CDR_TrainingSet.PubTator.txt
tune: ${data.root}/CDR_DevelopmentSet.PubTator.txt
test: ${data.root}/CDR_TestSet.PubTator.txt
types: [Disease]
