"""The vector index, which proposes candidates for exact ranking."""
