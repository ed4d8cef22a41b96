import pytest

import placer_plugin
from netlist_io import InputError
from tests.devices import places

VERILOG = """module half (input i, output o);
    wire [40:0] n; assign n[0] = i; LUT1 l[39:0] (.I0(n[39:0]), .O(n[40:1])); DSP48E2 d (.A(n[40]), .P(o));
endmodule
module top (input [1:0] a, input p, input m, output y);
    IBUF in0 (.I(a[0]), .O(b)); IBUF in1 (.I(a[1]), .O(c)); IBUFDS pair (.I(p), .IB(m), .O(e)); OBUF out (.I(g), .O(y));
    half left (.i(b), .o(f)); half right (.i(f), .o(g)); FDRE reg0 (.D(c), .C(e));
endmodule
"""


@pytest.fixture
def run(save, device):
    (device / "io_map.csv").write_text("".join(f"14,15,{k},IO,IOB_X0Y{k}\n" for k in range(8)))
    return lambda xdc: placer_plugin.place(save("top.v", VERILOG), fpga=device, pins=save("top.xdc", xdc), effort="low")


def test_ports_and_cells_go_where_the_xdc_says(run, device, caplog):
    (device / "package_pins.csv").write_text(
        "IO Bank,Pin Number,Site\n44,AK17,IOB_X0Y5\n44,B2,IOB_X0Y2\n44,B3,IOB_X0Y3\n"
    )
    found = places(
        run("""create_clock -period 2 [get_ports p]
        set_property -dict {PACKAGE_PIN AK17 IOSTANDARD LVCMOS18} [get_ports {a[0]}]
        set_property LOC IOB_X0Y7 [get_ports y]
        foreach {port pin} {p B2 m B3} {set_property PACKAGE_PIN $pin [get_ports $port]}
        set_property PACKAGE_PIN Z9 [get_ports a[1]]
        set_property LOC SLICE_X2Y3 [get_cells reg0]; set_property BEL BFF [get_cells {reg0 gone}]""")
    )
    assert [found[cell] for cell in ("in0", "out", "pair", "reg0")] == [
        (14, 15, 5),
        (14, 15, 7),
        (14, 15, 2),
        (2, 3, 2),
    ]
    assert "site of a package pin ('a[1]')" in caplog.text
    assert "these are ignored: IOSTANDARD, create_clock" in caplog.text
    assert "match nothing in the design: 'gone'" in caplog.text


def test_a_pblock_holds_each_kind_of_cell_to_its_own_range(run):
    found = places(
        run("""create_pblock low
        add_cells_to_pblock [get_pblocks low] [get_cells -quiet [list left]]
        resize_pblock [get_pblocks low] -add {SLICE_X0Y0:SLICE_X1Y3 DSP48E2_X1Y10:DSP48E2_X1Y11}
        add_cells_to_pblock [create_pblock high] [get_cells -hier -filter {NAME =~ right/* && REF_NAME == LUT1}]
        resize_pblock high -add SLICE_X22Y27:SLICE_X23Y29""")
    )
    assert found["left/d"][:2] in ((21, 25), (21, 27))
    for k in range(40):
        assert found[f"left/l[{k}]"][0] <= 1
        assert found[f"left/l[{k}]"][1] <= 3
        assert found[f"right/l[{k}]"][0] >= 28
        assert found[f"right/l[{k}]"][1] >= 27


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("resize_pblock p -add CLOCKREGION_X0Y0:CLOCKREGION_X0Y0", "no range of this device"),
        ("resize_pblock p -add SLICE_X0Y0:SLICE_X99Y0", "no range of this device"),
        ("set_property EXCLUDE_PLACEMENT 1 [get_pblocks p]", "not supported"),
        ("add_cells_to_pblock q left", "one pblock is needed"),
        ("add_cells_to_pblock p [get_ports y]", "cells are needed"),
        ("get_cells -filter IS_SEQUENTIAL", "not supported"),
        ("set_property LOC", "takes a name"),
    ],
)
def test_what_cannot_be_followed_is_refused_at_its_line(run, line, said):
    with pytest.raises(InputError, match=f"top.xdc:2: .*{said}"):
        run(f"create_pblock p\n{line}\n")
