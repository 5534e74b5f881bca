"""Runs the free checks on the character's side of real people's chats, where no line is a model's fault.

    python -m evals.reply_false_alarms FOLDER

A line is checked against the 30 before it and no recall, which is less than a character is given.
"""

import sys
from collections import Counter
from pathlib import Path

from dreamkin_bot.chat.reply.review.faults import DraftContext
from dreamkin_bot.chat.reply.review.free_checks import free_checks
from evals.reply_bench import read_chat


def main(folder: Path) -> None:
    checked, tripped, by_check = 0, 0, Counter[str]()
    for log in sorted(folder.glob("*.jsonl")):
        person, lines = read_chat(log)
        for number, line in enumerate(lines):
            if line.speaker == person:
                continue
            before = lines[max(number - 30, 0) : number]
            theirs = [each for each in before if each.speaker == person]
            grounds = DraftContext(
                asked=theirs[-1].text if theirs else "",
                known="\n".join(each.text for each in before if each not in theirs[-1:]),
                names={person, line.speaker},
                others={person},
                own_lines=[each.text for each in before if each.speaker != person][-4:],
            )
            faults = free_checks(line.text, grounds)
            checked, tripped = checked + 1, tripped + bool(faults)
            by_check.update(fault.name for fault in faults)
    print(f"{tripped} of {checked} lines tripped a check: {tripped / checked:.2%}. {dict(by_check)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
