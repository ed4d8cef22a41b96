import json

import pytest
import torch
from safetensors import safe_open

import placer_plugin


def test_hetero_data_holds_the_directed_hypergraph(tiny):
    data = placer_plugin.to_hetero_data(tiny())
    assert data.validate()
    assert data["cell", "drives", "net"].edge_index.tolist() == [[1, 2], [0, 1]]
    assert data["net", "feeds", "cell"].edge_index.tolist() == [[0, 0, 1], [0, 2, 3]]
    assert data["cell", "belongs_to", "virtual"].edge_index.tolist() == [[0, 1, 2], [0, 0, 0]]
    assert (data["cell"].x.shape, data["net"].x.shape) == ((4, 78), (2, 12))


def test_dgl_gets_the_same_graph(mixed, monkeypatch):
    monkeypatch.setenv("DGLBACKEND", "pytorch")
    pytest.importorskip("dgl", reason="the dgl extra is not installed")
    graph, data = placer_plugin.to_dgl(mixed), placer_plugin.to_hetero_data(mixed)
    assert all(torch.equal(graph.nodes[kind].data["x"], data[kind].x) for kind in data.node_types)
    assert all(torch.equal(torch.stack(graph.edges(etype=kind)), data[kind].edge_index) for kind in data.edge_types)


def test_the_file_holds_the_named_groups_and_a_version(mixed, tmp_path):
    placer_plugin.save_features(mixed, tmp_path / "f", ["degree", "size"])
    with safe_open(tmp_path / "f", "pt") as file:
        about = json.loads(file.metadata()["placer_plugin_features"])
        assert (about["version"], about["columns"]["cell"]) == (1, {"size": 2, "degree": 1})
        assert torch.equal(file.get_tensor("cell"), placer_plugin.to_hetero_data(mixed, ["size", "degree"])["cell"].x)
    with pytest.raises(placer_plugin.InputError, match="unknown feature group 'colour'"):
        placer_plugin.save_features(mixed, tmp_path / "f", ["colour"])
