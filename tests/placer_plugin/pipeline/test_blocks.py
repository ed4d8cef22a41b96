"""Blocks, taps and cut rows, judged on what is written. The core is 120 microns square, from (1, 1)."""

import re

import numpy as np
import pytest

import placer_plugin
from netlist_io import InputError
from netlist_io.design import FIRST_SIDEWAYS
from netlist_io.geometry import overlaps
from tests.blocks import BLOCKS, with_blocks
from tests.library import chain, def_text, rows, section


@pytest.fixture
def lefs(lef, save):
    return [*lef, save("blocks.lef", BLOCKS)]


@pytest.fixture
def written(place, lefs, tmp_path):
    """Places the text of a DEF, and reads the result as a design."""

    def run(text, **options):
        result = place(text, lef=lefs, effort="low", **options)
        result.write(tmp_path / "out.def")
        assert placer_plugin.check(tmp_path / "top.def", tmp_path / "out.def", lef=lefs)["legal"]
        return placer_plugin.read(tmp_path / "out.def", lef=lefs)

    return run


def boxes_of(design, *masters):
    chosen = np.flatnonzero(np.isin(design.instance_masters, masters))
    return design.boxes(design.given)[chosen].round(6)


def gaps(boxes):
    """Between each two, along the axis where they are further apart."""
    apart = np.maximum(boxes[:, None, :2] - boxes[:, 2:], boxes[:, :2] - boxes[:, None, 2:]).max(2)
    return apart[np.triu_indices(len(boxes), 1)]


def test_alike_blocks_line_up_at_the_edges_with_their_pins_on_tracks(written):
    pins = [f"p{k} + NET n{k}" for k in range(20)]
    design = written(with_blocks(["SRAM"] * 7, 2500, 120, pins=pins), halo=1)
    blocks = boxes_of(design, "SRAM")
    assert design.fixed[design.constraints.block].all()
    in_line = (blocks[:, None, 0] == blocks[:, 0]) | (abs(blocks[:, None, 1] - blocks[:, 1]) < 0.25)
    assert (in_line.sum(1) > 1).all()  # Each shares a column or a row with another.
    assert (np.minimum(blocks[:, :2] - 1, 121 - blocks[:, 2:]).min(1) < 6).all()
    assert gaps(blocks).min() >= 2
    on_blocks = design.constraints.block[design.pin_cell]
    y = (design.centres(design.given)[design.pin_cell] + design.turned_pin_offsets(design.given))[on_blocks, 1]
    assert np.allclose(y % 0.25, 0.125)
    halos = blocks + np.array([-1, -1, 1, 1])
    assert np.allclose(np.sort(design.blockages, 0), np.sort(halos, 0))
    assert not len(overlaps(design.rows.boxes, halos)[0])
    assert (design.rows.sites >= 30).all()
    x, y = design.given.xy[design.source.instances :].T
    lanes = np.where((abs(x - 61) > 60)[:, None], np.c_[x - 15, y, x + 15, y + 0.1], np.c_[x, y - 15, x + 0.1, y + 15])
    assert not len(overlaps(lanes, blocks)[0])


def test_mixed_blocks_keep_their_symmetry_their_fence_and_the_channel(written):
    more = section("REGIONS", ["f ( 61000 1000 ) ( 121000 41000 ) + TYPE FENCE"])
    blocks = ["TURNS + REGION f", "RIGID", "RIGID", "SRAM", "SRAM + FIXED ( 1000 1000 ) N"]
    design = written(with_blocks(blocks, 900, 120, more=more), halo="0.5:1", channel=5)
    turns, *rigid = design.given.orientation[design.constraints.block][:3]
    assert turns >= FIRST_SIDEWAYS
    assert rigid == [0, 0]
    assert gaps(boxes_of(design, "TURNS", "RIGID", "SRAM")[:4]).min() >= 5


def test_a_block_turns_on_its_side_if_that_lays_it_along_the_edge(written):
    floor = rows(30, 600)
    design = written(with_blocks(["TURNS"] * 2, 2000, 120, floor=floor, seed=1), halo=0)
    boxes = boxes_of(design, "TURNS")
    assert (np.minimum(boxes[:, :2] - 1, np.array([121, 61]) - boxes[:, 2:]).min(1) < 3).all()


def test_blocks_stay_on_a_rectilinear_die(written):
    die = "( 0 0 ) ( 122000 0 ) ( 122000 70000 ) ( 70000 70000 ) ( 70000 122000 ) ( 0 122000 )"
    design = written(with_blocks(["SRAM"] * 6, 900, 120).replace("( 0 0 ) ( 122000 122000 )", die), halo=1)
    assert (boxes_of(design, "SRAM")[:, 2:].min(1) <= 69).all()


def test_a_full_core_gives_up_its_channels_with_a_notice(written, caplog):
    design = written(with_blocks(["SRAM"] * 15, 2700, 120))
    assert len(boxes_of(design, "SRAM")) == 15
    assert "too full for channels" in caplog.text


def test_blocks_that_do_not_pack_are_still_placed(written, caplog, monkeypatch):
    monkeypatch.setattr("placer_plugin.legalize.packing.packed", lambda *_: None)
    written(with_blocks(["SRAM"] * 3, 100, 120))
    assert "do not fit in arrays" in caplog.text


def test_a_revision_keeps_its_blocks(written, tmp_path):
    text = with_blocks(["SRAM"] * 4, 400, 120)
    before = boxes_of(written(text), "SRAM")
    (tmp_path / "out.def").rename(tmp_path / "earlier.def")
    assert np.allclose(boxes_of(written(text, like=tmp_path / "earlier.def"), "SRAM"), before, atol=0.25)


@pytest.mark.parametrize("arrays", [True, False])
def test_every_row_gets_its_end_caps_and_every_site_a_tap_nearby(written, arrays):
    text = with_blocks(["SRAM"] * 3, 400, 120)
    design = written(text, tap="TAP", tap_distance=10, endcap="CAP", arrays=arrays, fill=True)
    caps, taps, kept = boxes_of(design, "CAP"), boxes_of(design, "TAP"), design.rows.boxes.round(6)
    assert sorted(caps[:, :2].tolist()) == sorted(
        [*kept[:, :2].tolist(), *(kept[:, [2, 1]] - [0.4, 0]).round(6).tolist()]
    )
    assert len(taps) < 0.7 * (kept[:, 2] - kept[:, 0]).sum() / 10
    for left, bottom, right, _ in kept:
        x = np.arange(left + 0.4, right - 0.4, 0.2)
        for well in (bottom, bottom + 2):  # Each is shared with the row on that side.
            near = taps[(taps[:, 1] <= well) & (taps[:, 3] >= well), 0]
            assert abs(x[:, None] - near).min(1).max() <= 10.2


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"tap": "TAP"}, "go together"),
        ({"endcap": "INV"}, "no master 'INV' without signal pins"),
        ({"tap": "TAP", "tap_distance": 0.3}, "under four taps"),
        ({"halo": "wide"}, "give microns"),
    ],
)
def test_faulty_settings_are_refused(place, options, said):
    with pytest.raises(InputError, match=re.escape(said)):
        place(def_text(*chain(["INV"] * 3)), **options)
