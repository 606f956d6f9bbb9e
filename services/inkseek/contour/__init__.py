"""Contours, saliency and AROP (Zhang et al. 2016)."""
