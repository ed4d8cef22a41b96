"""The hypergraph as the folder that DGL's `CSVDataset` loads."""

import json
from itertools import product

import numpy as np

from netlist_io.arrays import AnyArray, Floats, Indices, Names
from placer_plugin.features.export import FORMAT_VERSION, Graph

_ROWS_AT_ONCE = 2**16


def _joined(values: AnyArray) -> Names:
    """Each row with commas between its values. They repeat, so each is formatted once."""
    distinct, which = np.unique(values, return_inverse=True)
    return np.array(list(map(",".join, distinct.astype(str).astype(object)[which].tolist())), object)


def _nodes(values: Floats, copies: int) -> bytes:
    """DGL reads a quoted list as a vector."""
    parts = [b"graph_id,node_id,x\n"]
    for copy, first in product(range(copies), range(0, len(values), _ROWS_AT_ONCE)):
        rows = values[first : first + _ROWS_AT_ONCE]
        numbers = _joined(first + np.arange(len(rows))[:, None])
        parts.append("".join(f"{copy}," + numbers + ',"[' + _joined(rows) + ']"\n').encode())
    return b"".join(parts)


def _edges(pairs: Indices, copies: int) -> bytes:
    rows = _joined(pairs.T) + "\n"
    return "".join(["graph_id,src_id,dst_id\n", *("".join(f"{copy}," + rows) for copy in range(copies))]).encode()


def csv_files(graph: Graph) -> dict[str, bytes]:
    """By name. JSON is also YAML."""
    # DGL cannot load a table of one row, so a graph that small is written twice.
    copies = 2 if 1 in (*map(len, graph.nodes.values()), *(pairs.shape[1] for pairs in graph.edges.values())) else 1
    nodes = {f"{kind}.csv": kind for kind in graph.nodes}
    edges = {f"{'.'.join(kind)}.csv": kind for kind in graph.edges}
    meta: dict[str, object] = {
        "dataset_name": "features",
        "node_data": [{"file_name": name, "ntype": kind} for name, kind in nodes.items()],
        "edge_data": [{"file_name": name, "etype": kind} for name, kind in edges.items()],
    }
    graphs = {"graphs.csv": b"graph_id\n0\n1\n"} if copies == 2 else {}
    if graphs:
        meta["graph_data"] = {"file_name": "graphs.csv"}
    return {
        **graphs,
        "meta.yaml": (json.dumps(meta, indent=2) + "\n").encode(),
        "columns.json": (json.dumps({"version": FORMAT_VERSION, "columns": graph.columns}) + "\n").encode(),
        **{f"{name}.txt": text for name, text in graph.listings.items()},
        **{name: _nodes(graph.nodes[kind], copies) for name, kind in nodes.items()},
        **{name: _edges(graph.edges[kind], copies) for name, kind in edges.items()},
    }
