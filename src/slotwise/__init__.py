"""Task-oriented dialogue on an ordinary CPU: track what a user wants, query a table, reply."""
