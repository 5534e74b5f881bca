"""The database that holds the truth: transactions, tables and migrations, on SQLite or PostgreSQL."""
