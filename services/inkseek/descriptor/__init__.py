"""Gabor descriptors, sparse auto-encoders and kernel codebooks (Guo et al. 2016)."""
