import numpy as np
import pytest
import torch

import placer_plugin
from tests.designs import tensors_of


def test_tensors_give_the_designs_own_result(mixed):
    tensors = tensors_of(mixed)
    tensors["xy"][~tensors["fixed"]] = torch.nan
    tensors["xy"].requires_grad_()
    xy, report = placer_plugin.place_tensors(**tensors, loops=8)
    expected = placer_plugin.place(mixed, loops=8)
    assert (xy.numpy() == expected.placement.xy).all()
    assert report["hpwl"] == expected.report["hpwl"]


def test_pins_may_come_in_any_order_and_without_offsets(mixed):
    tensors, order = tensors_of(mixed), np.random.default_rng(0).permutation(len(mixed.pin_cell))
    pins = {name: tensors[name][order] for name in ("pin_cell", "pin_net")}
    xy, report = placer_plugin.place_tensors(
        **{name: tensors[name].float() for name in ("size", "xy", "fixed", "rows")}, **pins
    )
    centres = (xy + tensors["size"] / 2).numpy()[mixed.pin_cell]
    spans = np.maximum.reduceat(centres, mixed.net_start[:-1]) - np.minimum.reduceat(centres, mixed.net_start[:-1])
    assert report["hpwl"] == pytest.approx(spans.sum())


def test_fractions_in_single_precision_still_fill_the_rows():
    rows = torch.tensor([[0.1, round(140.14 + 1.4 * k, 2), 1.4, 0.19, 300] for k in range(8)])
    size, none = torch.tensor([[28.5, 1.4]] * 16), torch.zeros(0)
    xy, _ = placer_plugin.place_tensors(
        size=size, xy=size, fixed=torch.zeros(16), pin_cell=none, pin_net=none, rows=rows
    )
    assert sorted(xy.tolist()) == [[x, round(140.14 + 1.4 * k, 2)] for x in (0.1, 28.6) for k in range(8)]


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("size", lambda t: t.T, "size has shape"),
        ("size", lambda t: -t, "negative"),
        ("size", lambda t: t.tolist(), "pass a tensor"),
        ("size", lambda t: t[0, 0], "size has shape"),
        ("xy", lambda t: t * torch.nan, "xy holds NaN"),
        ("pin_cell", lambda t: t + 10**6, "pin_cell must hold"),
        ("pin_net", lambda t: t[1:], "pin_net has shape"),
        ("net_weight", lambda t: t[:5], "from 0 to 4"),
        ("rows", lambda t: 0 * t, "each of the rows"),
    ],
)
def test_a_bad_tensor_is_named(mixed, name, spoil, message):
    tensors = tensors_of(mixed)
    with pytest.raises(placer_plugin.InputError, match=message):
        placer_plugin.place_tensors(**tensors | {name: spoil(tensors[name])})


def test_numpy_arrays_are_placed_and_a_placement_is_kept_or_followed(mixed):
    arrays = {name: tensor.numpy() for name, tensor in tensors_of(mixed).items()}
    start = arrays["xy"].copy()
    arrays["xy"][5] = float("nan")
    xy, report = placer_plugin.place_tensors(**arrays, keep=True)
    assert (type(xy), report["matched"], report["loops"]) == (type(start), 603, 0)
    assert (xy != start).any(1).sum() <= 2
    assert placer_plugin.place_tensors(**arrays, like=start).report["matched"] == 604
