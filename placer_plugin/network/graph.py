"""Who hears whom in a DE-HNN pass, among cells, nets and a hierarchy of virtual nodes."""

from typing import NamedTuple

import numpy as np

from netlist_io.arrays import Indices, Mask
from netlist_io.geometry import grouped


class Relation(NamedTuple):
    """Each target hears the mean of its sources, or nothing if it has none."""

    start: Indices  # (targets + 1,) into `sources`
    sources: Indices


def _relation(source: Indices, target: Indices, targets: int) -> Relation:
    order, start = grouped(target, targets)
    return Relation(start, source[order].astype(np.int32))


class Hypergraph(NamedTuple):
    driver: Relation  # of each net
    sinks: Relation
    driven_nets: Relation  # of each cell
    input_nets: Relation
    cluster: Relation  # each cell's virtual node
    member_cells: Relation  # of each virtual node
    neighbours: Relation  # each virtual node's parent, and its children if they are virtual

    @classmethod
    def build(
        cls, pin_cell: Indices, pin_net: Indices, drives: Mask, nets: int, cluster: Indices, parent: Indices
    ) -> Hypergraph:
        """`parent` has an entry for every virtual node but the last, which is the top one."""
        cells = np.arange(len(cluster))
        virtual = np.arange(len(parent))
        drivers = pin_cell[drives], pin_net[drives]
        sinks = pin_cell[~drives], pin_net[~drives]
        return cls(
            driver=_relation(*drivers, nets),
            sinks=_relation(*sinks, nets),
            driven_nets=_relation(*drivers[::-1], len(cells)),
            input_nets=_relation(*sinks[::-1], len(cells)),
            cluster=_relation(cluster, cells, len(cells)),
            member_cells=_relation(cells, cluster, len(parent) + 1),
            neighbours=_relation(np.append(parent, virtual), np.append(virtual, parent), len(parent) + 1),
        )


CELL, NET, VIRTUAL = range(3)
KINDS = "cell", "net", "virtual"
#: A pass updates the kinds of node in this order. Each hears these relations, whose sources are of that kind.
PASS = {
    NET: (("driver", CELL), ("sinks", CELL)),
    CELL: (("driven_nets", NET), ("input_nets", NET), ("cluster", VIRTUAL)),
    VIRTUAL: (("member_cells", CELL), ("neighbours", VIRTUAL)),
}
