"""Alembic's entry point: runs the migrations inside the transaction that `migrate` has opened."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
