"""The public diary. Nothing here opens the private database: it reads one file of published rows."""
