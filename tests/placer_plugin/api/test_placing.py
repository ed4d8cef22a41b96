from contextlib import contextmanager
from dataclasses import replace

import numba
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import placer_plugin
from netlist_io import Placement, bookshelf
from placer_plugin.backends.row_legalizer import RowLegalizer
from placer_plugin.generators import AsicSpec, generate_asic
from tests.designs import grid, make_design, random_floorplan


def test_where_the_input_has_its_movable_cells_changes_nothing(mixed, tmp_path):
    random = np.random.default_rng(0)
    xy = np.where(mixed.fixed[:, None], mixed.given.xy, mixed.given.xy + random.uniform(1, 500, (mixed.cells, 2)))
    moved = replace(mixed, given=Placement(xy, random.integers(8, size=mixed.cells) * ~mixed.fixed))
    for name, design in (("a", mixed), ("b", moved)):
        aux = bookshelf.write_design(tmp_path / name, design)
        placer_plugin.save_features(aux, tmp_path / f"{name}.features")
        placer_plugin.place(aux).write(tmp_path / f"{name}.pl")
    for kind in ("features", "pl"):
        assert (tmp_path / f"a.{kind}").read_bytes() == (tmp_path / f"b.{kind}").read_bytes()


def test_another_seed_gives_another_placement(mixed):
    assert (placer_plugin.place(mixed).placement.xy != placer_plugin.place(mixed, seed=1).placement.xy).any()


def test_stages(mixed):
    rough, legal, detailed = (
        placer_plugin.place(mixed, stage=stage).report for stage in ("global", "legal", "detailed")
    )
    assert [report["legal"] for report in (rough, legal, detailed)] == [False, True, True]
    assert detailed["hpwl"] < legal["hpwl"]
    assert "outside_rows" not in rough["violations"]


@pytest.mark.parametrize(
    "design",
    [
        pytest.param(make_design([(1, 1)] * 2, grid(1, 2), [[0, 1]]), id="two cells fill one row"),
        pytest.param(make_design([(3, 1)] * 2, grid(1, 50), [[0, 1]]), id="two cells in one row"),
        pytest.param(make_design([(1, 1)], grid(1, 1)), id="one cell"),
        pytest.param(make_design([(2, 1)] * 300, grid(20, 40)), id="no nets"),
        pytest.param(make_design([(1, 1)] * 3, grid(3, 3), [[], [0], [1, 1]]), id="only trivial nets"),
        pytest.param(make_design([(0, 0), (0, 1), (1.5, 0.5)], grid(2, 3), [[0, 1, 2]]), id="odd sizes"),
        pytest.param(make_design([(3, 2)] * 5, grid(6, 9), [[0, 1], [2, 3, 4]]), id="only macros"),
        pytest.param(make_design([(1, 1)] * 3, grid(3000, 10**6), [[0, 1, 2]]), id="a vast core"),
        pytest.param(make_design([(1, 1)] * 900, grid(30, 40), [range(900)]), id="one net on every cell"),
        pytest.param(
            make_design([(1, 1)] * 4000 + [(80, 80)], grid(90, 140), [[0, k] for k in range(1, 4000)]), id="a star"
        ),
        pytest.param(generate_asic(AsicSpec(cells=500, pads=0)), id="no fixed node"),
        pytest.param(generate_asic(AsicSpec(cells=1000, aspect=50)), id="50 times as wide as tall"),
        pytest.param(generate_asic(AsicSpec(cells=1000, aspect=0.02)), id="50 times as tall as wide"),
        pytest.param(generate_asic(AsicSpec(cells=2000, macros=12, utilization=0.97)), id="97% with macros"),
    ],
)
def test_corner_cases_come_out_legal(design):
    result = placer_plugin.place(design)
    assert placer_plugin.check(design, result.placement)["legal"]
    assert not result.report["recovered"]


@settings(max_examples=15)
@given(st.integers(0, 10_000), st.sampled_from([0.2, 0.97]))
def test_random_floorplans_come_out_legal(seed, utilization):
    design, _ = random_floorplan(seed, utilization)
    assert placer_plugin.check(design, placer_plugin.place(design).placement)["legal"]


def test_a_design_with_nothing_movable_comes_back_unchanged(tiny, tmp_path):
    pl = (
        "UCLA pl 1.0\n\na 0.1 0 : FS /FIXED\nb 0.1 0 : N /FIXED\nc 2 0.00000000001 : W /FIXED_NI\npad -6 3 : E /FIXED\n"
    )
    placer_plugin.place(tiny(pl=pl)).write(tmp_path / "out.pl")
    assert (tmp_path / "out.pl").read_text() == pl


def test_an_illegal_result_is_never_returned(mixed, monkeypatch):
    monkeypatch.setattr(
        "placer_plugin.backends.row_legalizer.refine", lambda design, legal, *_, **__: design.placed(legal.xy + 0.25)
    )
    with pytest.raises(placer_plugin.PlacementError, match="off_row"):
        placer_plugin.place(mixed)


def test_a_call_prints_nothing_and_leaves_global_state_alone(mixed, capfd):
    def state():
        return torch.get_num_threads(), numba.get_num_threads(), torch.get_rng_state().tolist()

    before, stages = state(), []
    placer_plugin.place(mixed, threads=1, progress=lambda *now: stages.append(now))
    assert state() == before
    assert capfd.readouterr() == ("", "")
    assert dict(stages) == {"network": pytest.approx(1), "refine": 1}


@contextmanager
def in_double_precision():
    torch.set_default_dtype(torch.float64)
    try:
        yield
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize(
    "mode",
    [
        in_double_precision,
        torch.no_grad,
        torch.inference_mode,
        lambda: torch.autocast("cpu"),
        lambda: torch.device("meta"),
    ],
)
def test_the_callers_torch_modes_change_nothing(mixed, save, tmp_path, mode):
    recipe = save("recipe.toml", 'generated = [{ cells = 100 }]\n[[stage]]\nmethod = "align"\nrounds = 1\n')

    def outcome():
        placer_plugin.pretrain(tmp_path / "model", recipe=recipe, threads=1)
        return (tmp_path / "model").read_bytes(), placer_plugin.place(mixed, loops=4, stage="global").report["hpwl"]

    expected = outcome()
    with mode():
        assert outcome() == expected


@pytest.mark.parametrize("option", [{"stage": "all"}, {"density": 0}, {"loops": 0}, {"seed": -1}, {"threads": 1.5}])
def test_a_bad_option_is_named(mixed, option):
    with pytest.raises(placer_plugin.InputError, match=next(iter(option))):
        placer_plugin.place(mixed, **option)


def test_more_effort_takes_more_steps_and_gives_shorter_wires(tmp_path):
    (design,) = placer_plugin.generate(tmp_path, cells=1500, planted=True)  # With macros, luck would outweigh effort.
    low, default, high = (placer_plugin.place(design, effort=effort).report for effort in ("low", "default", "high"))
    assert low["steps"] < default["steps"] < high["steps"]
    assert low["hpwl"] > default["hpwl"] > high["hpwl"]


def test_high_effort_keeps_the_best_start_and_outlasts_one_that_fails(mixed, monkeypatch):
    def legalize(backend, xy, stage, weight, real=RowLegalizer.legalize):
        lengths.append(np.inf)
        if len(lengths) == 2:
            raise placer_plugin.PlacementError("no room")
        lengths[-1] = placer_plugin.check(mixed, placement := real(backend, xy, stage))["hpwl"]
        return placement

    lengths = []
    monkeypatch.setattr(RowLegalizer, "legalize", legalize)
    assert placer_plugin.place(mixed, effort="high", stage="legal").report["hpwl"] == pytest.approx(min(lengths))
    assert len(set(lengths)) == len(lengths) > 2


def test_a_result_shows_as_one_line_and_the_package_lists_its_functions(mixed):
    assert repr(placer_plugin.refine(mixed)).startswith("<Result of generated3: HPWL ")
    assert all(callable(getattr(placer_plugin, name)) for name in dir(placer_plugin))
    assert "refine" in dir(placer_plugin)
