"""An independent reader must find the same cells on the same nets."""

import lzma

import numpy as np
import pytest

from netlist_io import names
from netlist_io.verilog import read_netlist
from tests.test_referee import SHARED

najaeda = pytest.importorskip("najaeda.netlist")


def our_nets(path):
    netlist = read_netlist([path])
    cells, nets = names.plain(netlist.cell_names), {}
    for cell, net, terminal in zip(netlist.pin_cell, netlist.pin_net, netlist.pin_terminal, strict=True):
        nets.setdefault(net, set()).add((cells[cell], netlist.terminals[terminal].port))
    return {frozenset(pins) for net, pins in nets.items() if not netlist.constant[net]}


def their_nets(path):
    """najaeda keeps the hierarchy, and makes a cell of each `assign`. This joins the nets across both."""
    najaeda.reset()
    config = najaeda.GateLevelVerilogConfig(blackbox_unknown_modules=True)
    najaeda.load_gate_level_verilog([str(path)], config)
    leader, pins, tied = {}, [], set()

    def find(net):
        while leader.get(net, net) != net:
            net = leader[net]
        return net

    def visit(design, path):
        tied.update((path, str(net.getNLID())) for net in design.getBitNets() if net.isConstant())
        for instance in design.getInstances():
            model, inner = instance.getModel(), (*path, instance.getName())
            terms = [
                (term.getBitTerm(), (path, str(term.getNet().getNLID())))
                for term in instance.getInstTerms()
                if term.getNet()
            ]
            if model.isAssign():
                leader[find(terms[0][1])] = find(terms[1][1])
            elif any(True for _ in model.getInstances()):
                for port, net in terms:
                    if port.getNet():
                        leader[find((inner, str(port.getNet().getNLID())))] = find(net)
                visit(model, inner)
            else:
                pins.extend((net, ("/".join(inner), port.getName())) for port, net in terms)

    visit(najaeda.naja.NLUniverse.get().getTopDesign(), ())
    nets, tied = {}, set(map(find, tied))
    for net, pin in pins:
        nets.setdefault(find(net), set()).add(pin)
    return {frozenset(pins) for net, pins in nets.items() if net not in tied}


def random_hierarchy(random):
    def bits(count):
        low = random.integers(7 - count)
        singles = ", ".join(random.choice([*(f"w[{k}]" for k in range(6)), "i[1]", "i[3]", "\\s[0] "], count))
        return singles if count == 1 else random.choice([f"w[{low}:{low + count - 1}]", f"{{{singles}}}"])

    text = "module G (A, Y); input A; output Y; endmodule\n"
    for level in range(4):
        text += f"module m{level} (i, o);\ninput [3:1] i; output [1:0] o; wire [0:5] w; wire \\s[0] ;\n"
        text += "".join(f"G g{k} (.A({bits(1)}), .Y({bits(1)}));\n" for k in range(4))
        text += "".join(f"m{random.integers(level)} c{k} (.i({bits(3)}), .o({bits(2)}));\n" for k in range(level and 1))
        text += f"m{level - 1} last (.o({bits(2)}), .i({bits(3)}));\n" if level else ""
        text += f"assign o[0] = w[{random.integers(6)}];\nG out (.A(i[2]), .Y(o[1]));\nendmodule\n"
    return text


@pytest.mark.parametrize("seed", range(8))
def test_random_hierarchies(seed, save):
    path = save("random.v", random_hierarchy(np.random.default_rng(seed)))
    assert our_nets(path) == their_nets(path) != set()


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the designs in ../shared")
@pytest.mark.parametrize("name", ["gcd-nangate45", "gcd-sky130hd", "aes-hier"])
def test_real_netlists(name, save):
    path = save("real.v", lzma.decompress((SHARED / f"designs/asic/{name}/{name}.v.xz").read_bytes()))
    assert our_nets(path) == their_nets(path) != set()
