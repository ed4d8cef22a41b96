"""`--pins`, judged on the DEF that is written. The die is 22 microns square."""

import re

import numpy as np
import pytest

import placer_plugin
from netlist_io import InputError
from tests.library import chain, def_text, pin

COMPONENTS, NETS = chain(["INV"] * 60)
BUS = [f"d[{k}] + NET {NETS[(7 * k) % 12].split()[0]} + DIRECTION INPUT" for k in range(12)]
OTHERS = [f"q{k} + NET {NETS[20 + k].split()[0]} + DIRECTION OUTPUT" for k in range(8)]
TEXT = def_text(COMPONENTS, NETS, BUS + OTHERS)
D, Q = [f"d[{k}]" for k in range(12)], [f"q{k}" for k in range(8)]


@pytest.fixture
def pins(place, save, tmp_path):
    """From a script to each pin's x, y and layer."""

    def run(script):
        place(TEXT, pins=save("pins.tcl", script), effort="low").write(tmp_path / "out.def")
        found = re.findall(
            r"- (\S+) \+ NET [^;]*LAYER (\w+)[^;]*PLACED \( (\d+) (\d+) \)", (tmp_path / "out.def").read_text()
        )
        assert len({each[1:] for each in found}) == len(D + Q)
        return {name: (int(x) / 1000, int(y) / 1000, layer) for name, layer, x, y in found}

    return run


def column(found, names, k):
    return np.array([found[name][k] for name in names])


def test_pins_keep_to_their_side_interval_and_layer(pins, tmp_path, lef):
    found = pins("""set_io_pin_constraint -direction input -region top:4-10.5
        set_io_pin_constraint -pin_names [get_ports q*] -region right:15-* -layer m1""")
    assert (column(found, D, 1) > 21.5).all()
    assert ((column(found, D, 0) >= 4) & (column(found, D, 0) <= 10.5)).all()
    assert ((column(found, Q, 0) > 21.5) & (column(found, Q, 1) >= 15) & (column(found, Q, 2) == "m1")).all()
    files = tmp_path / "top.def", tmp_path / "out.def"
    assert placer_plugin.check(*files, lef=lef, pins=tmp_path / "pins.tcl")["legal"]
    (tmp_path / "pins.tcl").write_text("set_io_pin_constraint -direction output -region left:*")
    assert (
        placer_plugin.check(*files, lef=lef, pins=tmp_path / "pins.tcl")["violations"]["pin_constraint"]["count"] == 8
    )


@pytest.mark.parametrize(("side", "along", "step"), [("left", 1, 0.5), ("top", 0, 0.4), ("bottom", 0, 0.4)])
def test_an_ordered_bus_rises_on_neighbouring_slots(pins, side, along, step):
    found = pins(f"set_io_pin_constraint -group -order -pin_names {{d[*]}} -region {side}:*")
    assert np.allclose(np.diff(column(found, D, along)), step)


def test_mirrored_pins_face_each_other_and_follow_their_group(pins):
    found = pins("""set_io_pin_constraint -mirrored_pins {d[0] q0 q1 d[1] d[5] q5}
        set_io_pin_constraint -group -pin_names {d[0] d[1] d[2]}
        set_io_pin_constraint -pin_names q0 -region right:*""")
    assert np.ptp(column(found, D[:3], 1)) == pytest.approx(1)
    assert (column(found, D[:3], 0) < 0.5).all()
    for k in (0, 1, 5):
        assert sorted(abs(np.subtract(found[D[k]][:2], found[Q[k]][:2])).round(0)) == [0, 22]


def test_intervals_that_overlap_are_shared_out_even_if_they_are_full(pins):
    found = pins("""set_io_pin_constraint -pin_names q* -region bottom:2-4.4
        set_io_pin_constraint -pin_names d -region bottom:3.2-6""")
    assert column(found, Q, 0).max() < 4.4
    assert 3.2 < column(found, D, 0).min() < column(found, D, 0).max() < 6


def test_place_pins_sets_layers_distances_and_exclusions(pins):
    found = pins("""foreach side {top bottom} {exclude_io_pin_region -region $side:*}
        place_pins -hor_layers m1 -ver_layers m2 -min_distance 0.9 -corner_avoidance 1 -exclude right:*""")
    y = np.sort(column(found, D + Q, 1))
    assert (column(found, D + Q, 0) < 0.5).all()
    assert set(column(found, D + Q, 2)) == {"m1"}
    assert np.diff(y).min() >= 0.9
    assert 1 < y[0] < y[-1] < 21


def test_placed_pins_and_unknown_names_get_notices(save, lef, caplog):
    design = save("top.def", def_text(COMPONENTS, NETS, [pin("a", 100, 9000), pin("b", 21900, 9000)]))
    placer_plugin.read(
        design, lef=lef, pins=save("pins.tcl", "set_io_pin_constraint -pin_names {a b c} -region left:*")
    )
    assert "match no signal pin of the design: 'c'" in caplog.text
    assert "not where it asks: 'b'." in caplog.text


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("-pin_names d -region up:*", "write a side and microns"),
        ("-pin_names d -region left:9-2", "ends before it starts"),
        ("-pin_names d -region left:2-3", "left:2-3 has too few free tracks on m3 for 12"),
        ("-pin_names d -region left:* -layer m2", "runs the other way"),
        ("-pin_names d -layer m9", "no routing layer"),
        ("-pin_names d", "asks nothing"),
        ("-pin_names d -region left:* -order", "goes with -group"),
        ("-mirrored_pins {q0 q1 q2}", "takes pairs"),
        ("-mirrored_pins {q0 q1} -region left:*; set_io_pin_constraint -pin_names q1 -region top:*", "two regions"),
        ("-side left", "has no option"),
    ],
)
def test_a_faulty_constraint_is_refused_at_its_line(save, lef, command, said):
    with pytest.raises(InputError, match=rf"pins.tcl:2: .*{re.escape(said)}"):
        placer_plugin.read(save("top.def", TEXT), lef=lef, pins=save("pins.tcl", f"\nset_io_pin_constraint {command}"))
