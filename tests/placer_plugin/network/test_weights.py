import pytest
import torch

from netlist_io import InputError
from placer_plugin.network import weights
from placer_plugin.network.model import Architecture, PlacementNetwork
from placer_plugin.training.recipe import SHIPPED_RECIPE, read_recipe


def test_a_model_reads_back_whole(tmp_path):
    network = PlacementNetwork(Architecture(width=4, cell_groups=("hops",), messages=False), seed=5)
    weights.save_model(tmp_path / "model", network)
    back = weights.load_model(tmp_path / "model")
    assert back.architecture == network.architecture
    torch.testing.assert_close(back.state_dict(), network.state_dict(), rtol=0, atol=0)


def test_cut_and_newer_files_are_refused(tmp_path, monkeypatch):
    (tmp_path / "cut").write_bytes(weights.SHIPPED.read_bytes()[:-10])
    with pytest.raises(InputError, match="not a whole model"):
        weights.load_model(tmp_path / "cut")
    with monkeypatch.context() as later:
        later.setattr(weights, "FORMAT_VERSION", 99)
        weights.save_model(tmp_path / "new", PlacementNetwork(Architecture()))
    with pytest.raises(InputError, match="upgrade"):
        weights.load_model(tmp_path / "new")


def test_the_shipped_model_is_small_and_matches_its_recipe():
    assert weights.SHIPPED.stat().st_size < 2 * 2**20
    assert weights.load_model().architecture == read_recipe(SHIPPED_RECIPE).architecture
