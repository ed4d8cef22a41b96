import gzip

import pytest

from netlist_io import InputError
from netlist_io.verilog import read_netlist


def nets_of(netlist):
    """Each net's name, and its pins as `cell.port` or `cell.port:bit`."""
    nets = {name: set() for name in netlist.net_names}
    for cell, net, terminal in zip(netlist.pin_cell, netlist.pin_net, netlist.pin_terminal, strict=True):
        _, port, bit, *_ = netlist.terminals[terminal]
        nets[netlist.net_names[net]].add(f"{netlist.cell_names[cell]}.{port}" + (f":{bit}" if bit else ""))
    for port, net in zip(netlist.port_names, netlist.port_net, strict=True):
        nets[netlist.net_names[net]].add(port)
    return nets


@pytest.fixture
def read(save):
    def nets(*texts, **options):
        return nets_of(read_netlist([save(f"{k}.v", text) for k, text in enumerate(texts)], **options))

    return nets


TOP = """module top (a, y);
  input [0:1] a; output y;
  wire [3:1] w;
  pair p (.i({a[1], 1'b0}), .o(w[3:2]));
  pair q (w[3:2], {y, });
endmodule
"""
PAIR = """module pair (input wire [1:0] i, output [1:0] o);
  INV g (.A(i[1]), .Y(o[1]));
  assign o[0] = i[1];
endmodule
"""


def test_hierarchy_slices_concatenations_and_positional_ports(read):
    assert read(TOP.replace("{y, }", "{y, open}"), PAIR) == {
        "a[0]": {"a[0]"},
        "a[1]": {"a[1]", "p/g.A"},
        "w[3]": {"p/g.Y", "q/g.A"},
        "y": {"y", "q/g.Y"},
    }


def test_saved_forms_give_the_same_netlist(read, save):
    text = TOP.replace("{y, }", "{y, open}") + PAIR
    dressed = "\ufeff`timescale 1ns/1ps\n/* é */" + text.replace("\n", " // x\r\n").replace("  ", '\t(* a = "*)" *) ')
    assert read(dressed) == read(text)
    assert nets_of(read_netlist([save("a.v.gz", gzip.compress(text.encode()))])) == read(text)


def test_escaped_names_are_told_from_bus_bits(read):
    assert read(r"""module t; wire [2:0] \b[1] ;
        X \u$1;{ (.A(\b[1] [2]), .B(\c[1] ), .C(\plain ), .D(plain), .E(\wire ), .F(\a\b )); endmodule""") == {
        r"b\[1\][2]": {"u$1;{.A"},
        r"c\[1\]": {"u$1;{.B"},
        "plain": {"u$1;{.C", "u$1;{.D"},
        "wire": {"u$1;{.E"},
        r"a\\b": {"u$1;{.F"},
    }


def test_literals_and_open_ports_are_on_no_net(read):
    text = "module t; X a (.A(1'b0), .B({2{n}}), .Q()), b (.A(1 'b 0), .B({4'hF, n, 0}), .C({n, _NC1})); endmodule"
    assert read(text) == {"n": {"a.B", "a.B:1", "b.B:32", "b.C:1"}}


def test_a_named_constant_is_a_net_and_is_marked(save):
    text = "module t; wire vdd = 1'b1; supply0 gnd; X a (.A(vdd), .B(gnd), .C(n)); endmodule"
    netlist = read_netlist([save("t.v", text)])
    assert dict(zip(netlist.net_names, netlist.constant, strict=True)) == {"vdd": True, "gnd": True, "n": False}


def test_parameters_directives_and_stubs(read):
    text = """`define POWER
    module t #(parameter W = 2, parameter S = "x") (input [W*2-1:W] a);
      localparam L = W + 1;
      BUF #(.INIT(4'h3), .M({1, 2})) b (a[L], a[W]
      `ifndef POWER , gone `elsif OTHER , lost `else , v `endif );
      defparam b.X = 3;
      RTL r (.A(a));
    endmodule
    module BUF (Y, A, V); output Y; input A, V; endmodule
    module RTL (A); input [1:0] A; always @(*) $display(A & 1); endmodule"""
    assert read(text, cells={"RTL"}) == {"a[3]": {"a[3]", "b.Y", "r.A:1"}, "a[2]": {"a[2]", "b.A", "r.A"}, "v": {"b.V"}}


def test_top_chooses_among_modules(read):
    assert read("module a; X x (.A(n)); endmodule module b; X y (.A(m)); endmodule", top="b") == {"m": {"y.A"}}


DOUBLING = "module m0; X x (); endmodule\n" + "".join(
    f"module m{k + 1}; m{k} a (), b (); endmodule\n" for k in range(60)
)
DEEP = "module m0; X x (); endmodule\n" + "".join(f"module m{k + 1}; m{k} a (); endmodule\n" for k in range(300))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("module t (input c);\nreg q;\nalways @(posedge c) q <= 1;\nendmodule", r":3: 'always' .* behavioural"),
        ("module t;\nassign y = a & b;\nendmodule", r":2: .*'&' .* behavioural"),
        ("module t; X x (.A(~a)); endmodule", "'~' .* behavioural"),
        ("module t; initial; s s (); endmodule module s; X x (); endmodule", "behavioural"),
        (
            "module a; X x (); endmodule\nmodule b; X x (); endmodule",
            r":2: 2 modules .* 'a', 'b'; choose one with --top",
        ),
        ("module a; X x ();\na again (); endmodule", ":2: module 'a' instantiates itself"),
        ("module t; a a (); endmodule module a; b b (); endmodule module b; a a (); endmodule", "instantiates itself"),
        ("module t; X x (.A(a)", "truncated"),
        ("module t; X x (); /* endmodule", "never ends"),
        ("module t; X x (.A(a))\nX y (); endmodule", ":2: 'X' is not expected"),
        ("module t; wire [1:0] a; X x (.A(a[2])); endmodule", "outside the declared range"),
        ("module t; X x (.A(a[2])); endmodule", "not declared as a bus"),
        ("module t; X x (), x (); endmodule", "named twice"),
        ("module t; X x (.A(a), .A(b)); endmodule", "connected twice"),
        ("module t; s s (.B(b)); endmodule module s (A); X x (); endmodule", "no port for 'B'"),
        ("module t; s #(4) s (); endmodule module s; parameter W = 2; wire [W:0] w; X x (); endmodule", "overrides"),
        ("module t; X x [3:0] (); endmodule", "array of instances"),
        ("module t; wire [1000000000:0] w; X x (); endmodule", "wider than the limit"),
        ("module t; X x (.A({1000000000{a}})); endmodule", "beyond the limit"),
        (DOUBLING, "more than the limit"),
        (DEEP, "deeper than the limit"),
        ("// nothing", "holds no module"),
        ("VERSION 5.8 ;", "is this Verilog"),
    ],
    ids=range(23),
)
def test_bad_netlists_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_every_truncation_is_refused(read):
    text = PAIR + TOP.replace("{y, }", "{y, open}")
    for end in range(len(PAIR) + 1, len(text) - 1):
        with pytest.raises(InputError):
            read(text[:end])
