"""One reader for each app whose history can be imported."""
