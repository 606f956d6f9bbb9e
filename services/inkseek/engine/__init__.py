"""Ingest, search and recognition over the parts."""
