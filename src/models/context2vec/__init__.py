"""Context2vec (Melamud et al. 2016): a word's target vector should fit the context around it."""
