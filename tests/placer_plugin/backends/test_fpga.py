"""Whole placements on the small device. `place` raises unless `check`, which has tests of its own, finds them legal."""

import numpy as np
import pytest

import placer_plugin
from netlist_io import PlacementError
from netlist_io.fpga.packing import WEIGHTS
from placer_plugin.cli import run
from placer_plugin.devices.cpu import CPU, Device
from placer_plugin.generators import FpgaSpec, generate_fpga
from placer_plugin.legalize.fpga import SiteAssignment, pack_slices, place_blocks
from placer_plugin.refinement import Annealing, refine_slices, slices
from placer_plugin.scoring import net_boxes
from tests.devices import SMALL, cascade_text, nets_text, regions_text


def more_nodes(cell_type, count):
    return SMALL["nodes"] + "".join(f"x{k} {cell_type}\n" for k in range(count))


@pytest.mark.parametrize("seed", range(3))
def test_a_device_as_full_as_in_the_contest_with_overlapping_regions(fpga, seed):
    regions = regions_text([["0 0 30 20"], ["10 10 30 30", "0 25 10 30"]], {f"c{k}": k % 2 for k in range(3000)})
    design = generate_fpga(FpgaSpec(str(fpga(**dict.fromkeys(SMALL) | {"regions": regions})), seed=seed))
    legal, refined = (placer_plugin.place(design, stage=stage).report for stage in ("legal", "detailed"))
    assert (design.constraints.region >= 0).sum() > 2000
    assert refined["hpwl_weighted"] < 0.97 * legal["hpwl_weighted"]


def assigned_at_random(device):
    design = generate_fpga(FpgaSpec(str(device), cells=1500))
    assignment, xy = SiteAssignment(design), np.random.default_rng(0).uniform(5, 20, (design.cells, 2))
    place_blocks(assignment, xy)
    pack_slices(assignment, xy)
    return assignment, xy


def test_without_heat_no_sweep_lengthens_the_true_wirelength(device, monkeypatch):
    """The kernel's incremental lengths, checked against the plain sum."""
    monkeypatch.setattr(slices, "_HEAT", 0)
    monkeypatch.setattr(slices, "_TILE", np.array([10**6, 10**6]))
    (assignment, xy), lengths = assigned_at_random(device), []
    small = assignment.design.net_weight * (np.diff(assignment.design.net_start) <= 300)
    for seed in range(40):
        boxes = net_boxes(assignment.design, assignment.placement(xy))
        lengths.append(small @ (boxes[:, 2:] - boxes[:, :2]) @ WEIGHTS)
        refine_slices(assignment, Annealing(1, seed, CPU))
    assert max(np.diff(lengths)) <= 0.2
    assert lengths[-1] < 0.7 * lengths[0]


def test_tiles_give_one_legal_result_on_any_number_of_threads(device):
    (one, xy), (three, _) = assigned_at_random(device), assigned_at_random(device)
    refine_slices(one, Annealing(100, 0, CPU))
    refine_slices(three, Annealing(100, 0, Device(3)))
    assert (one.site == three.site).all()
    assert placer_plugin.check(one.design, one.placement(xy))["legal"]


def test_flip_flops_that_only_just_fit_are_packed(fpga):
    """178 control sets of eight need every half of a region's 89 slices."""
    count = 178 * 8
    nets = nets_text(
        [[f"x{k} R" for k in range(first, count, 178)] for first in range(178)]
        + [[f"x{k} D", f"x{k + 1} Q"] for k in range(count - 1)]
    )
    regions = regions_text([["0 0 3 29", "3 0 4 2"]], {f"x{k}": 0 for k in range(count)})
    assert placer_plugin.place(fpga(nodes=more_nodes("FDRE", count), nets=nets, regions=regions)).report["legal"]


def test_uram_cascades_and_a_cascade_with_a_fixed_member(fpga):
    cascades = SMALL["cascade_shape_instances"] + cascade_text("u", [f"x{k}" for k in range(8)])
    folder = fpga(
        nodes=more_nodes("URAM288", 8), cascade_shape_instances=cascades, pl=SMALL["pl"] + "DSP/d2 21 5 0 FIXED\n"
    )
    placement = placer_plugin.place(folder).placement
    assert (placement.xy[-8:, 1] / 15 * 4 + placement.bel[-8:]).tolist() == list(range(8))
    assert placement.xy[8:11].tolist() == [[21, 2], [21, 5], [21, 7]]


def test_a_design_whose_only_movable_cells_follow_a_fixed_one(fpga):
    nodes, nets = "".join(f"DSP/d{k} DSP48E2\n" for k in (1, 2, 10)), nets_text([["DSP/d1 P[0]", "DSP/d2 A[0]"]])
    folder = fpga(nodes=nodes, nets=nets, regions=None, pl="DSP/d1 5 0 0 FIXED\n")
    assert placer_plugin.place(folder).placement.xy.tolist() == [[5, 0], [5, 2], [5, 5]]


def test_a_cascade_leaves_a_tight_region_to_its_members(fpga):
    nets = SMALL["nets"] + nets_text([["DSP/d1 A[1]", f"x{k} P[0]"] for k in range(12)])
    regions = regions_text([["0 0 10 30"]], {f"x{k}": 0 for k in range(12)})
    assert (
        placer_plugin.place(fpga(nodes=more_nodes("DSP48E2", 12), nets=nets, regions=regions)).placement.xy[8, 0] == 21
    )


def test_cells_spread_only_if_the_device_lacks_wires(device):
    design = generate_fpga(FpgaSpec(str(device), cells=2000))
    plain, roomy = (placer_plugin.place(design, routability=on, model="untrained").placement for on in (False, True))
    assert np.array_equal(plain.xy, roomy.xy)
    scarce = {"track_share": 0.1}
    spread = placer_plugin.place(design, **scarce).report["routing_overflow"]
    assert spread < 0.7 * placer_plugin.check(design, plain, **scarce)["routing_overflow"]


def test_the_command_writes_the_contests_macro_file(fpga, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = str(fpga())
    assert run(["place", folder, "--stage", "macros", "--plot", "p.png"]) == 0
    assert run(["place", folder, "--out", "macroplacement.pl"]) == 0
    for name in ("chip.placed.pl", "macroplacement.pl"):
        lines = [line.split(" ") for line in (tmp_path / name).read_text().splitlines()]
        assert [line[0] for line in lines] == ["DSP/d1", "BRAM0"]
        assert all(len(line) == 4 and "".join(line[1:]).isdigit() for line in lines)
        assert run(["check", folder, name, "--stage", "macros"]) == 0
        assert run(["check", folder, name]) == 1


@pytest.mark.parametrize(
    ("replaced", "message"),
    [
        ({"nodes": more_nodes("DSP48E2", 22)}, "needs 25 DSP48E2 slots and has 24"),
        (
            {"regions": regions_text([["0 0 30 5"]], {"DSP/d1": 0, "DSP/d2": 0, "DSP/d10": 0})},
            "cascade of 'DSP/d1', 3 sites tall, .* its region '0'",
        ),
        (
            {"nodes": more_nodes("LUT6", 9), "regions": regions_text([["0 0 1 1"]], {f"x{k}": 0 for k in range(9)})},
            "region '0' cannot hold",
        ),
    ],
)
def test_what_cannot_fit_is_refused_before_any_work(fpga, replaced, message):
    with pytest.raises(PlacementError, match=message):
        placer_plugin.place(fpga(**replaced), before_placing=pytest.fail)
