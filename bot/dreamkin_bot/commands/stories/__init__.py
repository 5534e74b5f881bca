"""The commands of stories: keeping them, directing one, and working on its last reply."""
