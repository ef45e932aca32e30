# NCBI Disease (Doğan, Leaman & Lu 2014). Without data.root it is downloaded.
defaults:
  - files
  - _self_

root: null
folder: ncbi-disease  # used if data.root holds it
source:
  _target_: medsyn.data.download.download_corpus
  urls:
    - https://www.ncbi.nlm.nih.gov/CBBresearch/Dogan/DISEASE/NCBItrainset_corpus.zip
    - https://www.ncbi.nlm.nih.gov/CBBresearch/Dogan/DISEASE/NCBIdevelopset_corpus.zip
    - https://www.ncbi.nlm.nih.gov/CBBresearch/Dogan/DISEASE/NCBItestset_corpus.zip
  sha256:
    NCBItrainset_corpus.txt: 3577a122567916449f4127289aa6f84d49c73ff32bf64b3be5ff14e019c98c38
    NCBIdevelopset_corpus.txt: 02db559974624ae9cbe6cd95d64d953e6926bb63afb6b25b63e53bd8b41a4b55
    NCBItestset_corpus.txt: 61c8050bf6979ef7b943ec1158dfc03b651ea3367d4c37356f9de4841e85c9a3
notes: ${data.root}/NCBItrainset_corpus.txt
tune: ${data.root}/NCBIdevelopset_corpus.txt
test: ${data.root}/NCBItestset_corpus.txt
