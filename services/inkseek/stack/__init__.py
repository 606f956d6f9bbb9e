"""Starting the services and their servers on one machine, without containers."""
