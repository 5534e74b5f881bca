"""Peak memory of `dreamkin import` on a made-up export, at two sizes. An argument sets the larger, in MB."""

import json
import os
import subprocess
import sys
from pathlib import Path

from evals.scratch import scratch


def write_export(path: Path, megabytes: int) -> None:
    """As DiscordChatExporter writes it, with messages as long as an assistant's."""
    author = {"id": "1", "name": "Sam", "avatarUrl": "a" * 100}
    with path.open("w") as file:
        file.write('{"guild": {}, "messages": [')
        number = 0
        while file.tell() < megabytes * 10**6:
            text = f"Message {number} is about kayaks and the weather. " * 40
            message = {
                "id": number,
                "timestamp": 1_500_000_000 + number * 90,
                "content": text,
                "author": author,
            }
            file.write(("," if number else "") + json.dumps(message, indent=2))
            number += 1
        file.write("]}")


def measure(megabytes: int) -> float:
    with scratch() as folder:
        export = folder / "export.json"
        write_export(export, megabytes)
        command = [
            sys.executable,
            "-m",
            "dreamkin_bot",
            "import",
            export,
            "--user",
            "Sam",
            "--character",
            "Wren",
        ]
        process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("The import failed.")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{megabytes} MB: peak {peak:.0f} MiB, {usage.ru_utime + usage.ru_stime:.0f} s of CPU", flush=True)
    return peak


if __name__ == "__main__":
    small, large = measure(55), measure(int(sys.argv[1]) if sys.argv[1:] else 500)
    print(f"Ratio of peaks: {large / small:.2f}")
