"""The rules that a legal placement on an FPGA keeps. Each function gives the cells that break one."""

import numpy as np

from netlist_io.design import NONE, Array, Design, Placement
from netlist_io.fpga.primitives import FF, LUT, MACROS, PAIR_INPUTS
from netlist_io.geometry import ragged_range
from netlist_io.netlist import distinct


def broken_rules(design: Design, placement: Placement, *, macros_only: bool) -> dict[str, Array]:
    source, device, rules = design.device_source, design.device_source.device, design.constraints
    judged, missing = np.isin(source.resource, MACROS) | (not macros_only), np.isnan(placement.xy.sum(1))
    site, slot = device.site_at(np.nan_to_num(placement.xy, nan=-1)), source.slot_of(placement.bels)
    fits = (site != NONE) & (slot + source.own_slots <= device.slots[site, source.resource])
    aligned = (slot >= 0) & (slot % source.own_slots == 0)
    moved = (placement.xy != design.given.xy).any(1) | (placement.bels != design.given.bels)
    seated, inside = np.flatnonzero(judged & fits & aligned), rules.region == NONE
    for box, region in zip(rules.regions.boxes, rules.regions.owner, strict=True):
        members = np.flatnonzero(rules.region == region)
        inside[members] |= (placement.xy[members] >= box[:2]).all(1) & (placement.xy[members] < box[2:]).all(1)
    luts = seated[(source.resource[seated] == LUT) & (source.own_slots[seated] == 1)]
    flops = seated[source.resource[seated] == FF]
    halves = _disagree(flops, source.half_set, site, slot // 8)
    return {
        "missing_cell": np.flatnonzero(judged & missing),
        "fixed_moved": np.flatnonzero(design.fixed & moved),
        "wrong_site": np.flatnonzero(judged & ~missing & ~fits & ~design.fixed),
        "lut6_slot": np.flatnonzero(judged & fits & ~aligned & ~design.fixed),
        "overlap": _overlapping(design, seated, site, slot),
        "outside_region": np.flatnonzero(judged & ~missing & ~inside),
        "group_broken": _out_of_formation(design, seated[rules.group[seated] != NONE], site, slot),
        "lut_inputs": _too_many_inputs(source.inputs, luts, site, slot),
        "control_set": np.union1d(halves, _disagree(flops, source.enable, site, slot // 8 * 2 + slot % 2)),
    }


def _overlapping(design: Design, cells: Array, site: Array, slot: Array) -> Array:
    """Muxes of one size must keep clear of each other only."""
    source = design.device_source
    cell, k = ragged_range(source.own_slots[cells])
    cell = cells[cell]
    place = distinct(site[cell], source.resource[cell], source.own_slots[cell] * source.mux[cell], slot[cell] + k)[1]
    return np.unique(cell[np.bincount(place)[place] > 1])


def _disagree(cells: Array, signal: Array, site: Array, part: Array) -> Array:
    first, wire = distinct(site[cells], part[cells])
    return cells[signal[cells] != signal[cells[first]][wire]]


def _too_many_inputs(inputs: Array, luts: Array, site: Array, slot: Array) -> Array:
    first, pair = distinct(site[luts], slot[luts] // 2)
    second = luts != luts[first][pair]
    nets = np.sort(np.hstack([inputs[luts[second]], inputs[luts[first][pair][second]]]), 1)
    return luts[second][(np.diff(nets, prepend=NONE) > 0).sum(1) > PAIR_INPUTS]


def _out_of_formation(design: Design, members: Array, site: Array, slot: Array) -> Array:
    """Judges the order of cascades and carry chains. Which LUTs sit beside a carry or a mux is not judged."""
    source, slots = design.device_source, design.device_source.device.slots
    members = members[source.resource[members] != LUT]
    leader, per_site = design.constraints.group[members], slots[site[members], source.resource[members]]
    # The sites of one run up a column are numbered consecutively.
    run = np.cumsum(np.append(0, source.device.above[:-1] == NONE))
    found = (site[members] - site[leader]) * per_site + slot[members] - slot[leader]
    expected = source.level[members] * per_site + source.first_slot[members]
    return members[(found != expected) | (run[site[members]] != run[site[leader]])]
