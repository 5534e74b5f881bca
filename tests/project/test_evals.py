"""Evals reach into the source, so a change of name there can break one unseen."""

from evals import sweep_cost


def test_the_cost_of_every_sweep_can_be_measured(monkeypatch, capsys):
    monkeypatch.setattr(sweep_cost, "PLACES", sweep_cost.PLACES[:1])
    monkeypatch.setattr(sweep_cost, "milliseconds", lambda db, query, runs: float(query(db) is not None))

    sweep_cost.main()

    assert capsys.readouterr().out.count("1.00 ms") == 8
