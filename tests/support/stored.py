from sqlalchemy import select

from dreamkin_memory.store.tables import metadata


def everything_stored(db):
    """Every value in every table, as one text."""
    return "\n".join(
        str(tuple(row)) for table in metadata.tables.values() for row in db.execute(select(table))
    )
