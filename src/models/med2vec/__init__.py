"""Med2vec (Choi et al. 2016): vectors for codes and admissions, learned without text."""
