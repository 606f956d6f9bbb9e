"""The `inkseek` command."""
