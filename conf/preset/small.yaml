# The published small ELMo. The other models are as in `original`.
