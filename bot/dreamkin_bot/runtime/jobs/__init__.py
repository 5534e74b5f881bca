"""Queues of work within a process, and hints between processes."""
