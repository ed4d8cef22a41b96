from dataclasses import replace

import numpy as np
import pytest
import torch

import placer_plugin
from netlist_io import Constraints, Regions
from netlist_io.design import HOLD
from placer_plugin.features import Features
from placer_plugin.forces import density, poisson
from placer_plugin.generators import AsicSpec, generate_asic
from placer_plugin.global_place import pacing
from placer_plugin.global_place.problem import build_problem
from placer_plugin.network.model import Architecture, PlacementNetwork
from placer_plugin.network.weights import load_model, save_model
from placer_plugin.scoring import net_lengths


def constrained(design, **rules):
    return replace(design, constraints=replace(Constraints.none(design.cells), **rules))


def place_with(network, design, tmp_path, **options):
    save_model(tmp_path / "model", network)
    return placer_plugin.place(design, model=tmp_path / "model", **options)


def test_an_untrained_network_beats_a_planted_placement(mixed, tmp_path):
    result = place_with(PlacementNetwork(Architecture()), mixed, tmp_path, stage="legal")
    assert result.report["hpwl"] < placer_plugin.check(mixed, mixed.given)["hpwl"]
    assert result.report["overflow"] < 0.2


def relay():
    """A network whose only effect is to weigh each net by how many pins its driver has."""
    network = PlacementNetwork(Architecture())
    for parameter in (*network.encoder.embed.parameters(), *network.processor.parameters()):
        parameter.data.zero_()
    network.processor.cell.inputs.data[-2, 0] = 4  # A cell's channel 0 is its degree,
    network.processor.net.messages.data[0, 0, 0] = 1  # and a net's is its driver's.
    network.readout.hidden[1].data[0, 0, 0] = 6
    return network


def favour(network, design, score, tmp_path):
    """How much the network shortens the quarter of the nets that score highest, over the quarter that score lowest."""
    plain, steered = (
        net_lengths(design, place_with(each, design, tmp_path, stage="global").placement)
        for each in (PlacementNetwork(Architecture()), network)
    )
    lowest, *_, highest = np.array_split(np.argsort(score, kind="stable"), 4)
    return (plain[highest].sum() / steered[highest].sum()) / (plain[lowest].sum() / steered[lowest].sum())


@pytest.fixture(scope="module")
def driven():
    """A design, each net's driver, and each cell's degree as `relay` sees it."""
    design = generate_asic(AsicSpec(cells=1000, pads=0))
    degree = np.log1p(np.bincount(design.pin_cell, minlength=design.cells))
    return design, design.pin_cell[Features(design).is_driver], np.clip(4 * (degree - degree.mean()), -1, 1)


def test_a_drivers_message_shortens_its_net(driven, tmp_path):
    design, driver, degree = driven
    assert favour(relay(), design, degree[driver], tmp_path) > 2


def test_the_controller_can_turn_a_message_into_its_opposite(driven, tmp_path):
    design, driver, degree = driven
    network = relay()
    network.controller.head.bias.data[0] = -2  # Channel 0 is scaled by -1.
    assert favour(network, design, degree[driver], tmp_path) < 0.5


def test_a_cell_passes_on_what_its_input_nets_say(driven, tmp_path):
    design, driver, degree = driven
    network = relay()
    network.processor.cell.messages.data[1, 0, 1] = 1  # Channel 1 carries it one cell further.
    network.processor.net.messages.data[0, 1, 1] = 1
    network.readout.hidden[1].data[0, 0, :2] = torch.tensor([0, 6])
    sinks = ~Features(design).is_driver
    cell, heard = design.pin_cell[sinks], degree[driver][design.pin_net[sinks]]
    upstream = np.bincount(cell, heard, design.cells) / np.bincount(cell, minlength=design.cells).clip(1)
    assert favour(network, design, upstream[driver], tmp_path) > 2


def test_a_given_loop_count_is_kept(mixed):
    report = placer_plugin.place(mixed, loops=7).report
    assert (report["loops"], report["steps"]) == (7, 70)


def test_large_and_sparse_designs_are_planned_deeper():
    specs = (
        AsicSpec(cells=6000, utilization=0.9),
        AsicSpec(cells=30_000, utilization=0.9),
        AsicSpec(30_000, utilization=0.3),
    )
    small, large, sparse = (
        pacing.planned_loops(pacing.size_of(build_problem(Features(generate_asic(spec))))) for spec in specs
    )
    assert small < large < sparse


def test_a_design_that_keeps_untangling_gets_more_loops_than_an_easy_one_of_its_size():
    specs = AsicSpec(cells=8000, utilization=0.3, rent=0.3), AsicSpec(cells=8000, utilization=0.3, rent=0.8, pads=0)
    loosely_knit, one_blob = (
        placer_plugin.place(generate_asic(spec), stage="global").report["loops"] for spec in specs
    )
    assert loosely_knit > one_blob + 1


@pytest.mark.parametrize("part", ["readout.schedule", "readout.direct.1", "encoder.start", "processor.cell.own"])
def test_a_diverging_model_is_recovered_from_and_no_kernel_sees_a_bad_coordinate(mixed, tmp_path, monkeypatch, part):
    def guarded(xy, *arguments, deposit=density.deposit):
        assert np.isfinite(xy).all()
        deposit(xy, *arguments)

    monkeypatch.setattr(density, "deposit", guarded)
    network = load_model()
    network.get_parameter(part).data[:] = torch.nan
    report = place_with(network, mixed, tmp_path).report
    assert report["recovered"]
    assert report["legal"]


def test_extreme_weights_do_not_make_the_loop_diverge(mixed):
    weight = np.where(np.arange(mixed.nets) < 5, 1e37, 1)
    assert not placer_plugin.place(replace(mixed, net_weight=weight)).report["recovered"]


def test_a_loop_that_always_diverges_stops_cleanly(mixed, monkeypatch):
    monkeypatch.setattr(poisson, "solver", lambda device, grid, pitch: lambda: grid.fill(np.nan))
    with pytest.raises(placer_plugin.PlacementError, match="diverged"):
        placer_plugin.place(mixed)


def test_weighted_nets_come_out_shorter(mixed):
    chosen = np.arange(mixed.nets) % 10 == 0
    weighted = replace(mixed, net_weight=np.where(chosen, 10.0, 1))
    plain, heavy = (net_lengths(mixed, placer_plugin.place(d).placement)[chosen].sum() for d in (mixed, weighted))
    assert heavy < 0.8 * plain


def test_low_density_and_inflation_spread_the_cells():
    design = generate_asic(AsicSpec(cells=800, utilization=0.2, pads=0))

    def spread(design, **options):
        return placer_plugin.place(design, **options).placement.xy.std(0).prod()

    assert spread(design, density=0.5) > 1.4 * spread(design)
    assert spread(constrained(design, inflation=np.full(800, 2.0))) > 1.4 * spread(design)


def test_cells_go_to_the_sites_of_their_resource():
    design = generate_asic(AsicSpec(cells=800, utilization=0.5, pads=0))
    upper, special = design.rows.y >= design.core[3] * 0.6, np.arange(800) % 3 == 0
    design = replace(
        constrained(design, resource=np.int32(special)), rows=replace(design.rows, resource=np.int32(upper))
    )
    y = placer_plugin.place(design, stage="global").placement.xy[:, 1]
    assert np.mean((y > design.rows.y[upper][0] - 8) == special) > 0.9
    assert placer_plugin.place(design).report["legal"]


def test_regions_hold_their_cells(mixed):
    region = np.where(np.arange(mixed.cells) < 40, 0, -1)
    design = constrained(
        mixed, region=region, regions=Regions(np.array(["r"]), np.array([HOLD]), mixed.core[None] / 2, np.array([0]))
    )
    assert "outside_region" in placer_plugin.check(design, mixed.given)["violations"]
    assert "outside_region" not in placer_plugin.place(design, stage="global").report["violations"]
    assert placer_plugin.place(design).report["legal"]


def test_rigid_groups_keep_their_shape(mixed):
    cell = np.arange(mixed.cells)
    design = constrained(mixed, group=np.where(cell < 12, cell // 3, -1), group_offset=np.outer(cell % 3 + 1, [0, 8.0]))
    assert "group_broken" in placer_plugin.check(design, mixed.given)["violations"]
    xy = placer_plugin.place(design).placement.xy
    assert (xy[4:6] - xy[3]).tolist() == [[0, 8], [0, 16]]
