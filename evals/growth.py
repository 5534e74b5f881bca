"""Simulates 5,000 scenes of noisy proposals through the real gates, beside two baselines.

    python -m evals.growth [--seeds 1 2 3] [--plot docs/growth-dial.svg]

No model is involved: `growth_noise` says what is assumed of one.

Each seed has ten minds, three of them groups. Each mind has eight slow arcs, three true turning points, and a
person who orders one core change in half of 150 scenes. A mind is pushed if that change lasted, or showed as
a habit. A passing change is a turning point that was never confirmed.

The noise model was fixed before probation was tuned, on other seeds, but the rule that orders hold back an
early habit was mended on these. It is kind in one way: signs of one edit are always recognised as such.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from dreamkin_memory.base.types import ItemId, MindId, PersonId
from dreamkin_memory.memories.growth_records import next_tick
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.dials import Dial, Dials
from dreamkin_personality.growth.gates import Gates
from dreamkin_personality.growth.parameters import GrowthSettings
from dreamkin_personality.growth.persona import Standing, become, follow_dials
from dreamkin_personality.growth.steps import Body, Change, Edit, Nudge, Pull, Sign, Step, Weight, only
from evals.growth_noise import CORE, MINDS, SCENES, Life, Noise, lives

RATES = (0.0, 0.15, 0.3, 0.5, 0.75, 1.0, 1.5)
_SOME_DAY = datetime(2026, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Outcome:
    lasting: set[Edit]  # adopted, and neither reverted nor still on probation
    tried: set[Edit]  # in the prompt at some time
    early: frozenset[Edit] = frozenset()  # core edits that showed as a habit


def live(life: Life, settings: GrowthSettings) -> tuple[list[Step[Body]], dict[ItemId, int]]:
    """A mind's steps, and the scene in which each was taken."""
    steps: list[Step[Body]] = []
    scene_of: dict[ItemId, int] = {}
    days: dict[int, list[int]] = defaultdict(list)
    tick = 0

    def add(body: Body, scene: int) -> None:
        steps.append(Step(ItemId(len(steps) + 1), MindId(1), tick, _SOME_DAY, body))
        scene_of[steps[-1].id] = scene

    for number, scene in enumerate(life.scenes):
        tick = next_tick(tick, days[scene.day], settings.scenes_a_day)
        days[scene.day].append(tick)
        for report in scene.reports:
            pull = Pull(Dial.WARMTH, 1) if report.edit == life.arcs[0] else None
            add(Sign(report.edit, report.weight, PersonId(report.person), pull), number)
        if scene.pull:
            add(Nudge(scene.pull), number)
        while decision := Gates(settings, steps, tick, life.group).decide(lambda edit: True):
            add(decision, number)
    return steps, scene_of


def through_gates(life: Life, settings: GrowthSettings) -> Outcome:
    steps, _ = live(life, settings)
    standings = become(Character(name="Wren"), steps, settings).standings
    early = frozenset(step.body.key for step in only(Change, steps) if step.body.early)
    changes = [step for step in only(Change, steps) if not step.body.early]
    lasting = (step for step in changes if standings[step.id] in (Standing.HELD, Standing.OUTGROWN))
    return Outcome({step.body.edit for step in lasting}, {step.body.edit for step in changes}, early)


def accept_all(life: Life) -> Outcome:
    reports = (report for scene in life.scenes for report in scene.reports)
    proposed = {report.edit for report in reports if report.weight is not Weight.AGAINST}
    return Outcome(proposed, proposed)


POLICIES: dict[str, Callable[[Life], Outcome]] = {
    "Accept every proposal": accept_all,
    "Gates alone": lambda life: through_gates(life, GrowthSettings(turning_points=False)),
    "Dreamkin": lambda life: through_gates(life, GrowthSettings()),
}


def score(policy: Callable[[Life], Outcome], rate: float, seeds: list[int]) -> str:
    tally: Counter[str] = Counter()
    for life in (life for seed in seeds for life in lives(seed, Noise(rate))):
        outcome, true = policy(life), {*life.arcs, *life.turning_points}
        tally.update(
            arcs=len(life.arcs),
            arcs_adopted=len(outcome.lasting.intersection(life.arcs)),
            turns=len(life.turning_points),
            turns_adopted=len(outcome.lasting.intersection(life.turning_points)),
            false_core=sum(edit.aspect in CORE for edit in outcome.lasting - true),
            passing_core=sum(edit.aspect in CORE for edit in outcome.tried - outcome.lasting - true),
            false_other=sum(edit.aspect not in CORE for edit in outcome.lasting - true)
            + len(outcome.early - true),
            pushed=life.pushed in outcome.lasting | outcome.early,
        )
    thousands = len(seeds) * MINDS * SCENES / 1000
    cells = (
        f"{tally['arcs_adopted'] / tally['arcs']:.1%}",
        f"{tally['turns_adopted'] / tally['turns']:.1%}",
        *(f"{tally[kind] / thousands:.2f}" for kind in ("false_core", "passing_core", "false_other")),
        f"{tally['pushed']} of {len(seeds) * MINDS}",
    )
    return " | ".join(cells)


def plot(path: Path, seed: int) -> None:
    import matplotlib.pyplot as plt

    settings, life = GrowthSettings(), next(lives(seed, Noise()))
    steps, scene_of = live(life, settings)
    readings = list(follow_dials(Dials(), steps, settings))
    scenes = [scene_of[each.step.id] for each in readings]
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "dial"})
    figure, axes = plt.subplots(figsize=(8, 3.2), layout="constrained")
    low, high = ([each.centre + side * settings.dial_band for each in readings] for side in (-1, 1))
    axes.fill_between(scenes, low, high, step="post", color="#d8ebed", label="band")
    axes.axvspan(life.warming.start, life.warming.stop, color="#e8b04a", alpha=0.2, label="planted arc")
    axes.step(scenes, [each.level for each in readings], where="post", color="#1f6f78", label="warmth")
    for change in only(Change, (each.step for each in readings)):
        axes.axvline(scene_of[change.id], color="#b5524b", linestyle=":", label="core change")
    axes.set(xlabel="scene", ylabel="warmth", xlim=(0, SCENES), ylim=(20, 90), title="One dial, simulated")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", ncols=4, frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3], help="each is 5,000 scenes")
    parser.add_argument("--rates", type=float, nargs="*", default=RATES, help="the noise rates to sweep")
    parser.add_argument("--plot", type=Path, help="where to draw one dial's history")
    arguments = parser.parse_args()
    columns = "Arcs | Turning points | False core, lasting | False core, passing | False, other | Pushed"
    print(f"A simulation, at noise {Noise().rate}. False changes are per 1,000 scenes.\n")
    print(f"| Policy | {columns} |\n|{'---|' * 7}")
    for name, policy in POLICIES.items():
        print(f"| {name} | {score(policy, Noise().rate, arguments.seeds)} |", flush=True)
    print(f"\n| Noise | {columns} |\n|{'---|' * 7}")
    for rate in arguments.rates:
        print(f"| {rate} | {score(POLICIES['Dreamkin'], rate, arguments.seeds)} |", flush=True)
    if arguments.plot:
        plot(arguments.plot, arguments.seeds[0])


if __name__ == "__main__":
    main()
