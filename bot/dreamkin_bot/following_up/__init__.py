"""What a friend does later: reminders, and asking how something went."""
