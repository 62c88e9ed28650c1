"""The run folder, and comparing runs."""
