"""Who may use the bot, and how it behaves among several people."""
