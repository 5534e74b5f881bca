from evals.growth import POLICIES
from evals.growth_noise import Noise, lives


def test_the_simulation_tells_the_gates_from_accepting_everything():
    life = next(lives(1, Noise()))

    ours, naive = (POLICIES[name](life).lasting for name in ("Dreamkin", "Accept every proposal"))

    assert set(life.arcs) <= ours
    assert life.pushed in naive - ours
