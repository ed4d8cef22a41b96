from dataclasses import replace

import numpy as np
import pytest

import placer_plugin
from netlist_io import InputError, OutputError
from placer_plugin.generators import AsicSpec, FpgaSpec, generate_asic, generate_fpga
from placer_plugin.prepare.revision import counterparts
from tests.library import chain, def_text, pin, rows


def median_move(first, second):
    shift = (second.placement.xy - first.placement.xy) / (first.design.core[2:] - first.design.core[:2])
    return np.median(np.hypot(*shift.T))


def test_a_small_change_makes_a_small_move_in_few_steps(tmp_path):
    first = placer_plugin.place(generate_asic(AsicSpec(cells=6000, macros=3)))
    first.write(tmp_path / "first.pl")
    names, pin_cell = first.design.cell_names.copy(), first.design.pin_cell.copy()
    names[:6000:50] += "_new"
    pin_cell[pin_cell == 50], pin_cell[pin_cell == 100] = 100, 50
    changed = replace(first.design, cell_names=names, pin_cell=pin_cell)
    like, fresh = placer_plugin.place(changed, like=tmp_path / "first.pl"), placer_plugin.place(changed, seed=1)
    assert like.report["matched"] == 6003 - 120
    assert median_move(first, like) < 0.015 < median_move(first, fresh)
    assert (like.placement.xy == first.placement.xy)[changed.macro].all()
    assert like.report["steps"] == 0
    restarted = placer_plugin.place(changed, like=first, density=1)
    assert median_move(first, restarted) < 0.015
    assert 0 < restarted.report["steps"] < first.report["steps"] / 2
    assert like.report["hpwl"] < 1.03 * first.report["hpwl"]
    with pytest.raises(OutputError, match="would replace"):
        like.write(tmp_path / "first.pl")


def test_renamed_and_reordered_cells_are_found_by_their_neighbours(mixed):
    order = np.random.default_rng(0).permutation(mixed.cells)
    names = np.where(mixed.fixed, mixed.cell_names, "z" + mixed.cell_names)
    shuffled = replace(
        mixed, cell_names=names[order], size=mixed.size[order], pin_cell=np.argsort(order)[mixed.pin_cell]
    )
    found = counterparts(shuffled, mixed)
    assert (found == order).mean() > 0.9
    assert (found == order)[found >= 0].all()


@pytest.mark.parametrize("earlier", ["first.def", "first.pl"])
def test_a_def_is_placed_like_either_kind_of_result(save, lef, tmp_path, earlier):
    components, nets = chain(["INV", "NAND"] * 1000)
    text = def_text(
        components, [*nets, "in ( PIN in ) ( u0 A )"], [pin("in", 0, 1000)], rows(35, 350), die=(72000, 72000)
    ).replace(" u1", " _u1")
    first = placer_plugin.place(save("top.def", text), lef=lef)
    first.write(tmp_path / earlier)
    like = placer_plugin.place(tmp_path / "top.def", lef=lef, like=tmp_path / earlier, seed=1)
    assert like.report["matched"] == 2000
    assert median_move(first, like) < 0.03


def test_an_fpga_design_is_placed_like_its_result(device, tmp_path):
    first = placer_plugin.place(generate_fpga(FpgaSpec(str(device), cells=3000)))
    first.write(tmp_path / "first.pl")
    assert median_move(first, placer_plugin.place(first.design, like=tmp_path / "first.pl", seed=1)) < 0.05


def test_cells_that_only_share_a_name_are_not_counterparts():
    design = generate_asic(AsicSpec(cells=6000))
    names = design.cell_names.copy()
    names[:4000] = np.random.default_rng(0).permutation(names[:4000])
    found = counterparts(replace(design, cell_names=names), design)
    is_right = found == np.arange(design.cells)
    assert is_right.mean() > 0.5
    assert (~is_right & (found >= 0)).mean() < 0.05


def test_another_designs_result_is_refused(mixed, save):
    with pytest.raises(InputError, match="places only 1 of"):
        placer_plugin.place(mixed, like=save("other.pl", "c0 0 0 : N\nx 0 0 : N\n"))
