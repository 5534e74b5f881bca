"""The pages on which a character is written and tried out."""
