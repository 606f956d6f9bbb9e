"""The source of truth: SQL and object storage."""
