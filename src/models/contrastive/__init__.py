"""Contrastive fine-tuning of a pretrained encoder on pairs of synonyms, after SapBERT."""
