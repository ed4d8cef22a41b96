"""The hypergraph and its features as plain arrays, and in the forms that graph libraries take."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from safetensors.numpy import save

from netlist_io.arrays import Floats, Indices
from netlist_io.columns import join
from netlist_io.design import Design
from netlist_io.errors import InputError
from placer_plugin.devices.forks import claim_threads
from placer_plugin.features.groups import CELL_GROUPS, NET_GROUPS, Features

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Graph:
    nodes: dict[str, Floats]  # kind -> (nodes, columns)
    edges: dict[tuple[str, str, str], Indices]  # (source kind, relation, target kind) -> (2, edges)
    columns: dict[str, dict[str, int]]  # kind -> the groups in order, with their widths
    names: dict[str, list[str]]  # kind -> each node's, if the input names them

    @property
    def listings(self) -> dict[str, bytes]:
        return {f"{kind}_names": join(names) for kind, names in self.names.items()}


def build_graph(design: Design, groups: Sequence[str] | None, seed: int) -> Graph:
    known = list(CELL_GROUPS | NET_GROUPS)
    chosen = set(known if groups is None else groups)
    if unknown := chosen - set(known):
        raise InputError(f"unknown feature group {min(unknown)!r}; choose from {', '.join(known)}")
    claim_threads()
    features = Features(design, seed)
    columns = {
        kind: {name: width for name, (width, _) in table.items() if name in chosen}
        for kind, table in (("cell", CELL_GROUPS), ("net", NET_GROUPS))
    }
    cells = parent = height = np.zeros(0, int)
    if not design.fixed.all():
        hierarchy = features.hierarchy
        cells = hierarchy.cells
        height = hierarchy.height[len(hierarchy.cells) :]
        parent = hierarchy.parent - len(cells)
    pins = np.stack([design.pin_cell, design.pin_net])
    drives = features.is_driver
    edges = {
        ("cell", "drives", "net"): pins[:, drives],
        ("net", "feeds", "cell"): pins[::-1, ~drives],
        ("cell", "belongs_to", "virtual"): np.stack([cells, parent[: len(cells)]]),
        ("virtual", "belongs_to", "virtual"): np.stack([np.arange(len(parent) - len(cells)), parent[len(cells) :]]),
    }
    nodes = {"cell": features.of_cells(columns["cell"]), "net": features.of_nets(columns["net"])}
    nodes["virtual"] = height[:, None].astype(np.float32)
    edges = {kind: np.ascontiguousarray(pairs, np.int64) for kind, pairs in edges.items()}
    named = {"cell": design.cell_names, "net": design.net_names}
    names = {kind: each.tolist() for kind, each in named.items() if each is not None}
    return Graph(nodes, edges, columns | {"virtual": {"level": 1}}, names)


def to_safetensors(graph: Graph) -> bytes:
    arrays = graph.nodes | {".".join(kind): pairs for kind, pairs in graph.edges.items()}
    arrays |= {name: np.frombuffer(text, np.uint8) for name, text in graph.listings.items()}
    return save(arrays, {"placer_plugin_features": json.dumps({"version": FORMAT_VERSION, "columns": graph.columns})})


def to_hetero_data(graph: Graph) -> HeteroData:
    import torch

    from placer_plugin.features import pyg

    data = pyg.HeteroData()
    for kind, values in graph.nodes.items():
        data[kind].x = torch.from_numpy(values)
    for kind, names in graph.names.items():
        data[kind].names = names
    for relation, pairs in graph.edges.items():
        data[relation].edge_index = torch.from_numpy(pairs)
    return data
