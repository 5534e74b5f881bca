"""The public diary. Nothing here can open the private database: it reads one file of published rows."""
