"""Read a table, type its columns, check it, split it, encode it."""
