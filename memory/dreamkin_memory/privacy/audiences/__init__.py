"""What becomes of a place's memory when its audience changes, or when it is deleted."""
