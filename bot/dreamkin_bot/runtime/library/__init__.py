"""What `import dreamkin` gives, and what the command line and the studio talk through."""
