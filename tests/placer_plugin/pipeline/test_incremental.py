"""`place --keep`, `place --like` and `refine`, from a design's files to the result."""

import re
from dataclasses import replace

import numpy as np
import pytest

import placer_plugin
from netlist_io import InputError, Placement
from placer_plugin.generators import AsicSpec, generate_asic
from tests import library
from tests.library import chain, def_text, section

CLOCKED = library.macro("DFF", 1.6, 2, {"A": (0.1, 0.5), "CK": (0.7, 1), "Y": (1.5, 1.5)})


def scattered(masters, pitch=2000, per_row=10):
    """Components on a grid, in a random order, and their nets."""
    components, nets = chain(masters)
    spots = np.random.default_rng(0).permutation(len(masters))
    rows, columns = np.divmod(spots, per_row)
    places = (
        f"( {1000 + pitch * x} {1000 + 2000 * y} ) {'FS' if y % 2 else 'N'}" for x, y in zip(columns, rows, strict=True)
    )
    return [f"{component} + PLACED {place}" for component, place in zip(components, places, strict=True)], nets


def moved(result, design=None):
    given = (design or result.design).given
    return set(result.design.cell_names[(abs(result.placement.xy - given.xy) > 1e-6).any(1)])


@pytest.fixture
def refine(save, lef):
    return lambda text, **options: placer_plugin.refine(save("top.def", text), **{"lef": lef} | options)


def test_keep_places_the_new_and_the_grown_and_little_else(place):
    components, nets = scattered(["INV"] * 100, pitch=800, per_row=20)
    components[7] = components[7].replace("INV", "FLOP")
    result = place(def_text([*components, "new INV"], [*nets, "more ( u99 Y ) ( new A )"]), keep=True)
    assert len(moved(result) - {"u7"}) <= 3
    assert (result.report["matched"], result.report["loops"]) == (100, 0)
    new, driver = (result.placement.xy[list(result.design.cell_names).index(name)] for name in ("new", "u99"))
    assert abs(new - driver).sum() < 10


def test_keep_changes_no_byte_of_a_legal_def(place, tmp_path):
    components, nets = scattered(["INV", "NAND"] * 10)
    text = def_text([*components, "ram RAM + PLACED ( 5000 8000 ) FN", "cap DECAP + PLACED ( 1000 19000 ) FS"], nets)
    place(text, keep=True).write(tmp_path / "out.def")
    assert (tmp_path / "out.def").read_text() == text


def test_cells_at_the_origin_are_new_and_a_new_piece_of_logic_gets_the_loop():
    design = generate_asic(AsicSpec(cells=1500, planted=True, utilization=0.6, seed=1))
    before = placer_plugin.check(design)["hpwl"]
    new = ~design.fixed & (design.given.xy[:, 0] < design.core[2] * 0.45)
    result = placer_plugin.place(replace(design, given=design.placed(design.given.xy * ~new[:, None])), keep=True)
    assert result.report["loops"] > 0
    assert result.report["matched"] == 1500 - new.sum()
    assert result.report["moved"] < 0.05 * result.report["matched"]
    assert result.report["hpwl"] < 1.05 * before


def test_keep_without_a_placement_holds_the_placed_block(place, caplog):
    components, nets = chain(["INV"] * 30)
    result = place(
        def_text([*components, "ram RAM + PLACED ( 5000 5000 ) N"], [*nets, "r ( u29 Y ) ( ram A )"]), keep=True
    )
    assert result.placement.xy[30].tolist() == [5, 5]
    assert "placed afresh" in caplog.text


@pytest.mark.parametrize(
    ("buffers", "told", "holds"), [(2, None, True), (2, False, False), (0, None, False), (0, True, True)]
)
def test_a_built_clock_tree_is_held_unless_told_otherwise(refine, save, lef, buffers, told, holds):
    components, nets = scattered(["INV", "INV", "INV", "DFF"] * 20 + ["INV"] * 2)
    nets = [re.sub(r" \( u8[01] A \)", "", net) for net in nets if not net.startswith("n80 ")]
    sinks = [f"( u{k} CK )" for k in range(3, 80, 4)]
    clocks = [f"c{k} ( u{80 + k} Y ) {' '.join(sinks[k::2])}" for k in range(2)]
    nets += [*clocks, "clk ( u80 A ) ( u81 A )"] if buffers else [f"clk {' '.join(sinks)}"]
    result = refine(def_text(components, nets), lef=[*lef, save("dff.lef", CLOCKED)], hold_clock=told, effort="low")
    tree = {f"u{k}" for k in [*range(3, 80, 4), *range(80, 80 + buffers)]}
    assert len(moved(result)) > 40
    assert (not moved(result) & tree, result.report["held"]) == (holds, len(tree) * holds)


def test_refine_shortens_wires_and_never_lengthens_them(mixed):
    first = placer_plugin.refine(mixed)
    assert first.report["hpwl"] < 0.97 * placer_plugin.check(mixed)["hpwl"]
    assert not moved(first) & set(mixed.cell_names[mixed.macro])
    assert placer_plugin.refine(mixed, placement=first, effort="low").report["hpwl"] <= first.report["hpwl"]
    assert not moved(placer_plugin.refine(mixed, stage="legal"))


def test_refine_gives_the_input_back_if_every_try_is_worse(mixed, monkeypatch, caplog):
    def shuffled(design, legal, how):
        alike = np.flatnonzero(~design.fixed & (design.size == np.median(design.size, 0)).all(1))
        xy = legal.xy.copy()
        xy[alike] = xy[alike[::-1]]
        return Placement(xy, legal.orientation)

    monkeypatch.setattr("placer_plugin.refinement.refine", shuffled)
    assert not moved(placer_plugin.refine(mixed))
    assert "not refined" in caplog.text


def test_a_global_placement_is_legalized_nearby(mixed):
    shaken = mixed.given.xy + np.random.default_rng(0).normal(0, 0.2 * mixed.rows.height[0], (mixed.cells, 2))
    report = placer_plugin.refine(replace(mixed, given=mixed.placed(shaken)), stage="legal").report
    assert 0 < report["displacement"]["mean"] < mixed.rows.height[0]


def test_timing_gets_no_worse(timed):
    path, options = timed
    untimed = placer_plugin.place(path, lef=options["lef"], effort="low")
    before = placer_plugin.check(path, untimed, **options)
    assert placer_plugin.refine(path, placement=untimed, **options).report["tns"] >= before["tns"] < 0
    assert placer_plugin.place(path, like=untimed, keep=True, **options).report["tns"] == before["tns"]


@pytest.mark.parametrize("kind", ["+ SOFT", "+ PARTIAL 40"])
def test_cells_that_may_lie_in_a_blockage_stay_there(refine, kind):
    components, nets = scattered(["INV"] * 100)
    text = def_text(
        components, nets, more=section("BLOCKAGES", [f"PLACEMENT {kind} RECT ( 1000 1000 ) ( 11000 11000 )"])
    )
    assert not moved(refine(text, stage="legal"))
    assert len(moved(refine(text, effort="low"))) > 50


@pytest.mark.parametrize(("under", "clearing", "count"), [(2, False, 2), (10, False, 0), (10, True, 10)])
def test_cells_under_straps_stay_if_their_tool_allows_it(refine, under, clearing, count):
    components, nets = scattered(["INV"] * 100)
    column = [k for k, component in enumerate(components) if "( 5000 " in component]
    for k in column[:under]:
        components[k] = components[k].replace("INV", "FLOP")
    straps = section("SPECIALNETS", ["VDD + USE POWER + ROUTED m3 100 ( 5100 0 ) ( * 22000 )"])
    result = refine(def_text(components, nets, more=straps), stage="legal", clear_straps=clearing)
    assert len(moved(result) & {f"u{k}" for k in column}) == count


def test_like_keeps_another_tools_die_pins_and_most_places(save, lef):
    components, _ = scattered(["INV"] * 60)
    nets = ["a ( PIN a ) ( u0 A )", *(f"n{k} ( u{k} Y ) ( u{k + 1} A )" for k in range(59))]
    earlier = save("theirs.def", def_text(components, nets, [library.pin("a", 0, 9000)]))
    cells = "".join(f"INV u{k} (.A({f'n{k - 1}' if k else 'a'}), .Y(n{k}));" for k in range(61))
    result = placer_plugin.place(save("top.v", f"module top (input a); {cells} endmodule"), lef=lef, like=earlier)
    assert result.design.core.tolist() == [1, 1, 21, 21]
    assert result.placement.xy[-1].tolist() == [0, 9]
    assert result.report["displacement"]["median"] < 0.2


def test_what_cannot_be_kept_is_refused(fpga, refine, mixed):
    with pytest.raises(InputError, match="on an FPGA, use place --like"):
        placer_plugin.refine(fpga())
    with pytest.raises(InputError, match="no place to start from; use `place`"):
        refine(def_text(*chain(["INV"] * 3)))
    with pytest.raises(InputError, match="must be legal"):
        placer_plugin.place(mixed, keep=True, stage="global")
    with pytest.raises(InputError, match="pass a path, a Result"):
        placer_plugin.place(mixed, like=mixed.given)
