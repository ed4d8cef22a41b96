import pytest

import placer_plugin
from netlist_io import InputError
from placer_plugin.routing.supply import Grid, supply
from tests.designs import TINY

ROUTE = """route 1.0
Grid : 3 2 3
VerticalCapacity : 0 8 0
HorizontalCapacity : 0 0 12
MinWireWidth : 1 1 2
MinWireSpacing : 1 1 2
ViaSpacing : 0 0 0
GridOrigin : -8 0
TileSize : 8 12
BlockagePorosity : 0
NumNiTerminals : 1
  pad 2
NumBlockageNodes : 1
  pad 2 1 3
NumEdgeCapacityAdjustments : 1
  2 0 2  2 1 2  2
"""


@pytest.fixture
def with_route(tiny):
    return lambda text: tiny(aux=TINY["aux"].replace("\n", " tiny.route\n"), route=text)


def tracks_of(aux):
    design = placer_plugin.read(aux)
    return supply(design, design.metal, design.given, Grid.over(design.metal, design.cells)).tolist()


def test_capacities_less_blockages_and_adjustments(with_route):
    assert tracks_of(with_route(ROUTE)) == [[[2, 3, 0], [3, 3, 0]], [[4, 4, 1], [0, 0, 0]]]
    report = placer_plugin.place(with_route(ROUTE)).report
    assert (report["routability"], report["layers"], report["track_share"]) == (True, "M2:M3", "1")


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + ROUTE.replace("\n", "\r\n"),
        ROUTE.replace(" : ", ":").replace(" ", "\t"),
        ROUTE.lower().replace("\n", "  # note\n\n"),
    ],
)
def test_saved_forms_read_alike(with_route, saved):
    assert tracks_of(with_route(saved)) == tracks_of(with_route(ROUTE))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("TileSize : 8 12\n", "", "0 lines that start with TileSize"),
        ("TileSize : 8 12", "TileSize : 8 0", "route:9: TileSize has '0', which is too small"),
        ("0 8 0", "0 8", "route:3: .* is incomplete"),
        ("0 8 0", "0 0 0", "needs room for a horizontal and a vertical wire"),
        ("ViaSpacing", "ViaSpace", "route:7: 'ViaSpace' is no keyword"),
        ("pad 2 1 3", "pad 2 1 4", "route:14: layer '4' is not from 1 to 3"),
        ("pad 2 1 3", "pad 3 1 3", "another number of layers"),
        ("pad 2 1 3", "a 2 1 3", "'a' blocks routing but is movable"),
        ("Nodes : 1", "Nodes : 2", "truncated"),
    ],
)
def test_faults_are_named(with_route, old, new, cause):
    with pytest.raises(InputError, match=cause):
        placer_plugin.read(with_route(ROUTE.replace(old, new)))
