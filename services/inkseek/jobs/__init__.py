"""Long work: folder sync, reindexing and training."""
