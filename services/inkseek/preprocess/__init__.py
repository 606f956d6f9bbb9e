"""Bytes or strokes to an upright picture and its ink."""
