from placer_plugin.adaptation.objective import Objective
from placer_plugin.training.rollouts import FAILED, Example, Outcome

BEFORE = Outcome(wirelength=100, rudy=10, overflow=0.09, loops=40, error=0.3)


def test_shorter_wires_are_no_gain_if_a_routable_design_gets_crowded(mixed):
    objective, routable, packed = Objective(False), Example(mixed, 0.7, True), Example(mixed)
    for crowded in (BEFORE._replace(wirelength=98, rudy=11), BEFORE._replace(wirelength=98, overflow=0.15)):
        assert objective.cost(crowded, BEFORE, routable) > 0 > objective.cost(crowded, BEFORE, packed)
        assert objective.is_no_worse(crowded, BEFORE, packed)
        assert not objective.is_no_worse(crowded, BEFORE, routable)


def test_fewer_steps_never_excuse_longer_wires_or_a_failure(mixed):
    quick = BEFORE._replace(wirelength=100.1, loops=10)
    assert Objective(False).priced(quick, BEFORE, Example(mixed)) < 0
    assert not any(Objective(False).is_no_worse(after, BEFORE, Example(mixed)) for after in (quick, FAILED))


def test_timing_may_be_bought_with_a_little_wire_only(mixed):
    before = BEFORE._replace(routed=150, lateness=10)
    sooner = [before._replace(lateness=7, wirelength=100 * more, routed=150 * more) for more in (1.01, 1.04)]
    timing, wirelength = Objective(False, for_timing=True), Objective(False)
    assert [timing.is_no_worse(after, before, Example(mixed)) for after in sooner] == [True, False]
    assert not wirelength.is_no_worse(sooner[0], before, Example(mixed))
    assert not wirelength.is_no_worse(before._replace(wirelength=95, lateness=11), before, Example(mixed))
