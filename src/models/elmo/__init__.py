"""ELMo (Peters et al. 2018): a bidirectional language model over characters."""
