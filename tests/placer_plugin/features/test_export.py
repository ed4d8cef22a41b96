import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.numpy import load_file

import placer_plugin
from placer_plugin.cli import run


def test_hetero_data_holds_the_directed_hypergraph(tiny):
    data = placer_plugin.to_hetero_data(tiny())
    assert data.validate()
    assert data["cell", "drives", "net"].edge_index.tolist() == [[1, 2], [0, 1]]
    assert data["net", "feeds", "cell"].edge_index.tolist() == [[0, 0, 1], [0, 2, 3]]
    assert data["cell", "belongs_to", "virtual"].edge_index.tolist() == [[0, 1, 2], [0, 0, 0]]
    assert (data["cell"].x.shape, data["net"].x.shape) == ((4, 78), (2, 12))


LOAD_IN_DGL = """
import sys, dgl, numpy
graph = dgl.data.CSVDataset(sys.argv[1])[0]
arrays = {kind: graph.nodes[kind].data["x"].numpy() for kind in graph.ntypes}
arrays.update({".".join(kind): numpy.stack(graph.edges(etype=kind)) for kind in graph.canonical_etypes})
numpy.savez(sys.argv[2], **arrays)
"""


@pytest.mark.skipif("DGL_PYTHON" not in os.environ, reason="DGL_PYTHON does not name a Python that has DGL")
@pytest.mark.parametrize(("small", "groups"), [(False, None), (True, ["size"])])
def test_dgl_loads_the_same_graph(mixed, tiny, tmp_path, small, groups):
    design = tiny() if small else mixed
    placer_plugin.save_features(design, tmp_path / "file", groups)
    placer_plugin.save_features(design, tmp_path / "folder", groups, format="dgl")
    words = [os.environ["DGL_PYTHON"], "-I", "-c", LOAD_IN_DGL, tmp_path / "folder", tmp_path / "loaded.npz"]
    subprocess.run(words, check=True, env=os.environ | {"DGLBACKEND": "pytorch", "HOME": str(tmp_path)})
    expected = {name: array for name, array in load_file(tmp_path / "file").items() if array.size or "." not in name}
    expected = {name: array for name, array in expected.items() if not name.endswith("_names")}
    loaded = np.load(tmp_path / "loaded.npz")
    assert sorted(loaded) == sorted(expected)
    for name, array in expected.items():
        np.testing.assert_array_equal(loaded[name], array, strict=True)


def test_the_command_writes_dgls_tables_and_spares_a_folder_of_other_files(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = ["features", str(tiny()), "--format", "dgl", "--groups", "type"]
    assert run(words) == run(words) == 0
    assert (tmp_path / "tiny.features.dgl/cell.drives.net.csv").read_text().split()[1:3] == ["0,1,0", "0,2,1"]
    assert (tmp_path / "tiny.features.dgl/cell.csv").read_text().split()[4] == '0,3,"[0.0,0.0,1.0]"'
    assert run([*words, "--out", "tiny"]) == 2
    assert not (tmp_path / "tiny/meta.yaml").exists()


def test_importing_pytorch_geometric_warns_of_nothing():
    words = [sys.executable, "-c", "import placer_plugin.studies.networks"]
    assert subprocess.run(words, check=True, capture_output=True, cwd=Path(__file__).parents[3]).stderr == b""


def test_the_file_holds_the_named_groups_and_a_version(mixed, tmp_path):
    placer_plugin.save_features(mixed, tmp_path / "f", ["degree", "size"])
    with safe_open(tmp_path / "f", "pt") as file:
        about = json.loads(file.metadata()["placer_plugin_features"])
        assert (about["version"], about["columns"]["cell"]) == (1, {"size": 2, "degree": 1})
        assert torch.equal(file.get_tensor("cell"), placer_plugin.to_hetero_data(mixed, ["size", "degree"])["cell"].x)
        assert bytes(file.get_tensor("cell_names").numpy()).decode().splitlines() == mixed.cell_names.tolist()
    with pytest.raises(placer_plugin.InputError, match="unknown feature group 'colour'"):
        placer_plugin.save_features(mixed, tmp_path / "f", ["colour"])
