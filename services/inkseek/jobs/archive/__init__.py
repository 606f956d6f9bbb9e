"""A collection in one file: the backup, and the way to another catalog."""
