"""Serving the graphs of bundles on Triton."""
