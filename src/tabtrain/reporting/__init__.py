"""Results as people see them: the terminal, pictures and HTML pages."""
