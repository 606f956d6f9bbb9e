"""Metrics, protocols and baselines."""

BENCHMARKS = {
    "photos": "photos:sketchy",
    "speed": "speed:speed",
}
"""Each is the module and the function that takes (data, progress) and returns tables."""
