"""Detailed placement: low-temperature annealing of standard cells, in rounds over shifting tiles."""

from functools import partial

import numpy as np

from netlist_io.arrays import Floats, Indices, Integers
from netlist_io.design import FLIPPED, MIRRORED, Design, Placement, Rows, turn
from netlist_io.sites import free_segments, row_under, sites_needed
from placer_plugin.devices.cpu import Device
from placer_plugin.legalize import zones_around_macros
from placer_plugin.refinement.lanes import LANE, LANE_BITS, Lanes
from placer_plugin.refinement.mirror import mirror_macros
from placer_plugin.refinement.nets import Nets, largest_tile, nets_of
from placer_plugin.refinement.rounds import NO_TILE, Annealing, Round, cooling, plan_round
from placer_plugin.refinement.tiles import INFLATION_STEPS, Layout, Places, anneal_tiles, room_for_tiles

QUICK_MOVES = 15  # enough to judge a global placement by, as it forgives what any detailed placer would mend
_MOVES = 400
_LEAST_TOTAL_MOVES = 4e6
_CELLS_PER_TILE = 2000
_CELLS_PER_GPU_TILE = 450  # With its turns, that keeps one team busy.
_REWEIGHINGS = 8  # at most, in a timed run
_HEAT = 0.5  # the first temperature, in mean cell sides
_SPAN = 1.5  # how far a cell jumps along a row, in mean cell sides
_SLACK = 1.05  # Inflated cells may overfill a bin by this factor, or an evenly spread layout could not move.
_FACING = np.tile(turn(np.ones((4, 2), np.float32), np.arange(4)), 2)  # for each upright orientation


def default_moves(design: Design) -> int:
    """Tries for each cell. A small design gets more, as they cost next to nothing."""
    return int(np.clip(_LEAST_TOTAL_MOVES / design.cells, _MOVES, 8 * _MOVES))


def refine(design: Design, placement: Placement, how: Annealing) -> Placement:
    """Shorten the wires of a legal placement."""
    weighted = how.reweigh(design, placement) if how.reweigh else design
    placement = mirror_macros(weighted, Placement(placement.xy.copy(), placement.orientation.copy()))
    zones = zones_around_macros(design, placement.xy)
    cells = np.flatnonzero(~design.fixed & ~design.macro)
    segments = zones.segments
    home = row_under(zones.segments, placement.xy[cells])
    # Cells move only among sites of one kind, where they keep their width in sites and their regions.
    site_kinds = np.column_stack([segments.pitch, segments.height, segments.resource, zones.zone])
    kind = np.unique(site_kinds, axis=0, return_inverse=True)[1].ravel()
    nets = nets_of(weighted, placement)
    random = np.random.default_rng(how.seed)
    inflation = how.inflation if how.inflation is not None and how.inflation.max() > _SLACK else None
    for k in np.unique(kind[home]):
        own = kind[home] == k
        lanes = segments[kind == k], cells[own], np.cumsum(kind == k)[home[own]] - 1
        annealer = _Annealer(how.device, design, nets, placement, *lanes, inflation, how.bin_side)
        # A short run must start cooler. A long one gains nothing from more heat, which melts a small design.
        rounds = cooling(how, how.warmth * _HEAT * min(how.moves / _MOVES, 1) ** 0.25 * annealer.side)
        for done, temperatures in enumerate(rounds, 1):
            annealer.run_round(random, temperatures)
            if how.reweigh and done < len(rounds) and done % -(-len(rounds) // _REWEIGHINGS) == 0:
                annealer.write_to(placement)
                weighted = how.reweigh(design, placement)
                annealer.take_nets(nets_of(weighted, placement))
            how.progress(done / len(rounds))
        annealer.write_to(placement)
    return mirror_macros(weighted, placement)


class _Annealer:
    """The cells on segments of one site size. Whatever is kept for each cell stays on the device between rounds."""

    def __init__(
        self,
        device: Device,
        design: Design,
        nets: Nets,
        placement: Placement,
        segments: Rows,
        cells: Indices,
        home: Indices,
        inflation: Floats | None,
        bin_side: float,
    ) -> None:
        self._device = device
        self.take_nets(nets)
        rules = design.constraints
        origin = design.core[:2]
        upside_down = rules.stances[rules.footing[cells[0]], segments.kind] == FLIPPED
        self._lanes = lanes = Lanes(segments, upside_down, origin[0])
        free = lanes.runs(segments)
        strapped = design.shuns_straps[cells].any()
        clear = lanes.runs(free_segments(segments, design.straps.boxes) if strapped else segments[:0])
        width = np.zeros(design.cells, np.int32)
        width[cells] = np.maximum(sites_needed(design.size[cells, 0], lanes.pitch), 1)
        steps = np.zeros(0) if inflation is None else width * np.maximum(inflation / _SLACK, 1) * INFLATION_STEPS
        facing = _FACING[placement.orientation * (~design.fixed & ~design.macro)]
        facing[cells, 1::2] = 1 - 2 * upside_down[home, None]
        self.side = (width[cells].mean() * lanes.pitch * lanes.height) ** 0.5  # of a mean cell
        self._bin_size = (1, 1) if inflation is None else self._size_of_bins(bin_side * self.side)
        self._tile = self._size_of_tiles(width[cells].mean())
        self._extent = np.array([len(lanes.xy), (free[0] % LANE + free[1]).max()])
        self._layout = Layout(
            pitch=np.float32(lanes.pitch),
            span=max(round(_SPAN * self.side / lanes.pitch), 2),
            turns=bool(lanes.upside_down.any() or rules.symmetry[cells, 0].any()),
            lane_xy=device.floats(lanes.xy - origin),
            lane_upside_down=device.put(lanes.upside_down),
            segment_key=device.put(free[0]),
            segment_sites=device.put(free[1]),
            clear_key=device.put(clear[0]),
            clear_sites=device.put(clear[1]),
            cell=device.put(cells),
            key=device.put(lanes.keys(placement.xy[cells, 0], home)),
            width=device.put(width),
            may_mirror=device.put(rules.symmetry[:, 0]),
            shuns_straps=device.put(design.shuns_straps),
            inflation=device.put(np.rint(steps).astype(np.int32)),
            half_size=device.floats(design.size / 2),
            xy=device.floats(design.centres(placement) - origin),
            facing=device.put(facing),
        )

    def _size_of_bins(self, side: float) -> tuple[int, int]:
        """In lanes and sites."""
        return max(round(side / self._lanes.height), 1), max(round(side / self._lanes.pitch), 1)

    def _size_of_tiles(self, mean_width: float) -> Integers:
        """Whole bins, in lanes and sites. If bins shifted with tiles, cells could creep together round by round."""
        cells = _CELLS_PER_GPU_TILE if self._device.is_gpu else _CELLS_PER_TILE
        lanes = int(min(len(self._lanes.xy), max(cells**0.5 * self.side / self._lanes.height, 4)))
        size = np.array([lanes, int(cells * mean_width / lanes)])
        return -(-size // self._bin_size) * self._bin_size

    def take_nets(self, nets: Nets) -> None:
        self._nets, self._links = self._device.put((nets, np.diff(nets.cell_start)))

    def write_to(self, placement: Placement) -> None:
        layout = self._layout
        cells, key, facing = map(self._device.fetch, (layout.cell, layout.key, layout.facing))
        lane = key >> LANE_BITS
        placement.xy[cells, 0] = self._lanes.xy[lane, 0] + (key & (LANE - 1)) * self._lanes.pitch
        placement.xy[cells, 1] = self._lanes.xy[lane, 1]
        placement.orientation[cells] = self._lanes.upside_down[lane] * FLIPPED ^ (facing[cells, 0] < 0) * MIRRORED

    def run_round(self, random: np.random.Generator, temperatures: Floats) -> None:
        device = self._device
        order = device.xp.argsort(self._layout.key, stable=True)  # Numpy's stable sort is fast on keys nearly in order.
        self._layout = layout = self._layout._replace(cell=self._layout.cell[order], key=self._layout.key[order])
        round_ = self._plan(random, temperatures)
        if not len(round_.windows):
            return
        largest = round_.windows[:, 1::2].max(0), self._bin_size, *largest_tile(device, self._links, round_)
        space = partial(room_for_tiles, device, layout, *largest)
        after = Places(*(device.xp.asarray(getattr(layout, name), copy=True) for name in Places._fields))
        device.share_out(anneal_tiles, len(round_.windows), space, layout, self._nets, round_, after)
        self._layout = layout._replace(**after._asdict())

    def _plan(self, random: np.random.Generator, temperatures: Floats) -> Round:
        """The tiles of a randomly shifted grid that hold any cell. A cell on an edge stays as it is."""
        layout = self._layout
        shift = random.integers(self._tile) * (self._extent > self._tile) // self._bin_size * self._bin_size
        lanes, sites = map(int, self._tile)
        in_a_row = int(self._extent[1]) // sites + 2

        def windows_of(codes: Integers) -> Integers:
            corner = np.column_stack(np.divmod(codes, in_a_row)) * self._tile - shift
            low = np.maximum(corner, 0)
            high = np.minimum(corner + self._tile, self._extent)
            return np.column_stack([low, high - low])[:, [0, 2, 1, 3]]

        column = (layout.key & (LANE - 1)) + int(shift[1])
        across = column // sites
        code = ((layout.key >> LANE_BITS) + int(shift[0])) // lanes * in_a_row + across
        code = self._device.xp.where(column - across * sites + layout.width[layout.cell] > sites, NO_TILE, code)
        return plan_round(self._device, layout.cell, code, windows_of, len(layout.xy), temperatures, random)
