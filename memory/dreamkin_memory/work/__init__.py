"""Work that must survive a restart: owed answers, the outbox, leases, reminders and spending."""
