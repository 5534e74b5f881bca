"""`dreamkin export`."""

from pathlib import Path

from dreamkin_bot import console
from dreamkin_bot.cli.opening import opened
from dreamkin_bot.transfer.exporting import gather
from dreamkin_bot.transfer.log_format import json_line
from dreamkin_bot.transfer.packing import pack
from dreamkin_bot.transfer.readable import markdown
from dreamkin_bot.where import Where, locate
from dreamkin_memory.errors import DreamkinError


def export(user: str | None, group: str | None, target: Path | None, *, readable: bool) -> None:
    where = Where(user, group)
    if target and target.exists():
        raise DreamkinError(f"{target} is there already. Choose another name, or move it away.")
    with opened() as installation, installation.store.reading() as db:
        bundle = gather(db, locate(db, where), installation.clock(), installation.zone, installation.roster)
    if names := [file.name for file in bundle.character_files if target or not readable]:
        console.tell(f"This holds the whole file of {', '.join(names)}, with any secrets in its lore.")
    if target:
        target.touch(mode=0o600)
        target.write_bytes(pack(bundle))
        console.show(f"Exported {bundle.of} to {target}. It is not encrypted.")
    else:
        console.show(markdown(bundle) if readable else json_line(bundle.model_dump(mode="json")))
