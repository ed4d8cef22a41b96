import numpy as np
import pytest

import placer_plugin
from placer_plugin.routing.relief import Relief
from tests.library import def_text, rows


@pytest.fixture
def knot(save, lef):
    """Cells that are wired to each other at random, in a roomy core."""
    count = 600
    loads = np.random.default_rng(0).permuted(np.tile(np.arange(count), (2, 1)), axis=1).T
    nets = [f"n{k} ( k{k} Y ) ( k{a} A ) ( k{b} B )" for k, (a, b) in enumerate(loads)]
    text = def_text([f"k{k} NAND" for k in range(count)], nets, floor=rows(40, 400), die=(82000, 82000))
    return placer_plugin.read(save("knot.def", text), lef=lef)


def test_a_knot_spreads_until_it_routes_and_is_told_of_otherwise(knot, caplog):
    plain = placer_plugin.place(knot, routability=False).report
    assert f"routing overflows by about {plain['routing_overflow']:,} wires" in caplog.text
    assert placer_plugin.place(knot).report["routing_overflow"] < 0.1 * plain["routing_overflow"]


def test_strain_is_on_the_axis_that_lacks_tracks_and_nowhere_with_room(knot):
    placement = placer_plugin.place(knot, routability=False, density=0.2).placement
    reliefs = []
    for share in (1, "1,m2=0.1"):
        reliefs.append(Relief(placer_plugin.read(knot, layers="m1:m3", track_share=share)))
        reliefs[-1].update(placement)
    roomy, narrow = reliefs
    assert (roomy.is_crowded, narrow.is_crowded) == (False, True)
    assert (roomy.inflation == 1).all()
    width, height = narrow.axis_weight.mean(0)
    assert width < 1 < height


def test_large_nets_get_shorter_routes(save, lef):
    random = np.random.default_rng(0)
    drivers = random.integers(60, size=(600, 2))
    nets = [
        f"n{net} ( d{net} Y ) " + " ".join(f"( k{k} {'AB'[pin]} )" for k, pin in np.argwhere(drivers == net))
        for net in range(60)
    ]
    cells = [f"k{k} NAND" for k in range(600)] + [f"d{k} INV" for k in range(60)]
    path = save("fanout.def", def_text(cells, nets, floor=rows(25, 250), die=(52000, 52000)))
    routed, boxed = (
        placer_plugin.place(path, lef=lef, layers="m1:m3", track_share=1, routability=on).report for on in (True, False)
    )
    assert routed["routed_length"] < 0.95 * boxed["routed_length"]
