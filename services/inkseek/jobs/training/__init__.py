"""Fitting models. Only this package and the evaluation peer import torch."""
