"""The timing of one placement: slacks, worst paths and the gradient."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netlist_io.arrays import Floats, Indices, Mask, Names
from netlist_io.errors import InputError
from netlist_io.jit import f32
from placer_plugin.timing.arcs import LAUNCH
from placer_plugin.timing.arrivals import find_arrivals, find_slacks, find_weights
from placer_plugin.timing.delays import DELAY, SLEW, DelayPrices, find_delays, price_delays
from placer_plugin.timing.latches import MOST_ROUNDS
from placer_plugin.timing.model import Model
from placer_plugin.timing.tables import delays_at
from placer_plugin.timing.wires import WirePrices, Wires, price_wires

_COLDEST = 1e-7  # ns
_LONGEST = 1e9  # ns. Single precision would soon overflow.
_FARTHEST = 10  # temperatures. An endpoint with more slack gets no weight at all.


@dataclass(frozen=True)
class TimingPath:
    start: str
    end: str
    slack: float
    pins: Indices  # from start to end
    arrivals: Floats
    rising: Mask


@dataclass(frozen=True)
class Gradient:
    """In ns per micron. Where tables fall with slew, an entry can be slightly negative."""

    net: Floats  # (nets,) for the capacitance of more wire on the net
    pin: Floats  # (pins,) for the resistance of more wire between its net's driver and this sink


class Timing:
    """Times are in ns. A slack is infinite where no constrained path passes."""

    def __init__(self, model: Model, wires: Wires) -> None:
        self._model = model
        self._wires = wires
        self._delays = find_delays(model.graph, model.tables, model.thresholds, wires)
        self._latch_slopes = self._time_latches()
        if not all(times.max(initial=0) < _LONGEST for times in (abs(self._delays.arc), self._delays.vertex)):
            raise InputError("a delay or a slew is over a second; check the libraries' tables and units, and --wire-rc")
        checks = model.checks
        wire_delay, slew = self._delays.vertex.take(checks.vertex, 0).T
        setup, self._setup_by_slew, _ = delays_at(model.tables, checks.ends.table, slew, checks.ends.clock_slew)
        self._required = checks.deadline - setup
        self._arrival = np.concatenate([_zeros(len(model.paths.link_start) - 1), model.starts.time])
        self._rounds = self._settle_arrivals(wire_delay)
        self._check_arrival = self._arrival[checks.node] + wire_delay

        # A latch that borrows has no slack, but is not late.
        self._room = self._required - self._check_arrival
        self._slack = np.minimum(self._room, np.maximum(checks.opens - self._check_arrival, 0))
        self.endpoint_pins: Indices = checks.endpoint_pins
        self.endpoint_slack: Floats = np.minimum.reduceat(self._slack, checks.endpoint_start)
        self.worst_slack = float(self.endpoint_slack.min(initial=np.inf))
        self.wns = min(self.worst_slack, 0.0)
        self.tns = float(np.minimum(self.endpoint_slack, 0).sum())

    def _time_latches(self) -> Floats:
        """Fill in the delays from data to output. Returns their derivatives by slew and by load."""
        model = self._model
        latches = model.latches
        slew = self._delays.vertex[latches.vertex, SLEW]
        readings = delays_at(model.tables, model.arcs.table[latches.arcs], slew, self._wires.load[latches.signal])
        self._delays.arc[latches.arcs] = readings[0]
        return readings[1:]

    def _settle_arrivals(self, wire_delay: Floats) -> int:
        """Sweep until no latch lends more. Returns the count of sweeps."""
        model = self._model
        find_arrivals(model.paths, self._delays.arc, self._arrival)
        for rounds in range(1, MOST_ROUNDS):
            if not model.latches.depart(self._arrival[model.checks.node] + wire_delay, self._required, self._arrival):
                return rounds
            find_arrivals(model.paths, self._delays.arc, self._arrival)
        return MOST_ROUNDS

    @cached_property
    def critical_delay(self) -> float:
        """How long the worst path takes, from its start."""
        return next((float(path.arrivals[-1] - path.arrivals[0]) for path in self.worst_paths(1)), 0.0)

    @property
    def lateness(self) -> float:
        """1 if nothing is late, and one more for each critical delay of TNS. It compares placements by ratios."""
        return 1 - self.tns / max(self.critical_delay, 1e-9)

    @cached_property
    def endpoint_names(self) -> Names:
        return self.names_of(self.endpoint_pins)

    def names_of(self, pins: Indices) -> Names:
        return self._model.binding.names_of(pins)

    @property
    def net_length(self) -> Floats:
        """(nets,) microns of its tree; 0 if it reaches no check."""
        return self._wires.length[self._model.ordering.net_rank]

    @property
    def pin_distance(self) -> Floats:
        """(pins,) microns from its driver, along the tree."""
        return self._wires.distance[self._model.ordering.pin_rank]

    @cached_property
    def pin_slack(self) -> Floats:
        """Clocks are ideal, so a register's clock pin has none."""
        model = self._model
        slack = self._slack.astype(np.float32)
        node_slack = np.full(len(self._arrival), np.inf, np.float32)
        np.minimum.at(node_slack, model.checks.node, slack)
        link_slack = np.empty(len(model.paths.link_arc), np.float32)
        find_slacks(model.paths, self._delays.arc, self._arrival, node_slack, link_slack)
        pin_slack = np.full(len(model.ordering.pins), np.inf, np.float32)
        np.minimum.at(pin_slack, model.checks.ends.vertex >> 1, slack)
        arcs = model.arcs[model.paths.link_arc]
        np.minimum.at(pin_slack, arcs.target >> 1, link_slack)
        np.minimum.at(pin_slack, arcs.source >> 1, np.where(arcs.role == LAUNCH, np.inf, link_slack))
        return pin_slack

    @cached_property
    def net_slack(self) -> Floats:
        """The least of its pins'."""
        design = self._model.binding.design
        net_slack = np.full(design.nets, np.inf, np.float32)
        np.minimum.at(net_slack, design.pin_net, self.pin_slack)
        return net_slack

    def worst_paths(self, count: int) -> list[TimingPath]:
        """The worst path to each of the `count` worst endpoints."""
        endpoints = np.argsort(self.endpoint_slack, kind="stable")[:count]
        bounds = np.append(self._model.checks.endpoint_start, len(self._slack))
        checks = (np.arange(bounds[k], bounds[k + 1]) for k in endpoints if np.isfinite(self.endpoint_slack[k]))
        return [self._path_to(rows[np.lexsort((self._room[rows], self._slack[rows]))[0]]) for rows in checks]

    def _path_to(self, check: int) -> TimingPath:
        model = self._model
        paths = model.paths
        arrivals = {model.checks.ends.vertex[check]: self._check_arrival[check]}  # by vertex, from the end back
        node = model.checks.node[check]
        while node < len(paths.link_start) - 1:
            links = np.arange(paths.link_start[node], paths.link_start[node + 1])
            link = links[np.argmax(self._arrival[paths.link_source[links]] + self._delays.arc[paths.link_arc[links]])]
            arc = paths.link_arc[link]
            arrivals[model.arcs.target[arc]] = self._arrival[node]
            node = paths.link_source[link]
            is_start = node >= len(paths.link_start) - 1
            wire_delay = 0 if is_start else self._delays.vertex[model.graph.arc_source[arc], DELAY]
            arrivals.setdefault(model.arcs.source[arc], self._arrival[node] + wire_delay)
        pins, falling = np.divmod(list(arrivals)[::-1], 2)
        start, end = model.binding.names_of(pins[[0, -1]])
        return TimingPath(
            start, end, float(self._slack[check]), pins, np.array([*arrivals.values()][::-1]), falling == 0
        )

    def gradient(self, wns_weight: float, temperature: float, margin: float = 0.0) -> Gradient:
        """The derivative of -(TNS + wns_weight * WNS), with every endpoint `margin` later than it is.

        Each maximum on the way is differentiated as a softmax at the `temperature`, in ns.
        """
        model = self._model
        sharpness = 1 / max(temperature, _COLDEST)
        prices = self._price_paths(self._check_weights(wns_weight, sharpness, margin), sharpness)
        wires = self._wires
        out = WirePrices(*(_zeros(len(each)) for each in (wires.load, wires.length, wires.elmore, wires.elmore)))
        by_slew, by_load = (prices.arc[model.latches.arcs] * slope for slope in self._latch_slopes)
        np.add.at(prices.vertex[:, SLEW], model.latches.vertex, by_slew)
        np.add.at(out.load, model.latches.signal, by_load)
        price_delays(model.graph, model.tables, model.thresholds, wires, self._delays, prices, out)
        of_net = _zeros(len(wires.length))
        of_pin = _zeros(len(wires.elmore))
        price_wires(model.wiring, model.buffering, wires, out, model.timed_nets, of_net, of_pin)
        return Gradient(of_net.take(model.ordering.net_rank), of_pin.take(model.ordering.pin_rank))

    def _check_weights(self, wns_weight: float, sharpness: float, margin: float) -> Floats:
        checks = self._model.checks
        lateness = np.maximum(sharpness * (margin - self._room), -2 * _FARTHEST)  # in temperatures
        latest = np.maximum.reduceat(lateness, checks.endpoint_start)
        weight = _is_late(latest)
        if len(latest):
            rivals = _softly(latest - latest.max())
            weight += wns_weight * _is_late(latest.max()) * rivals / rivals.sum()
        share = _softly(lateness - latest[checks.endpoint])
        weight /= np.add.reduceat(share, checks.endpoint_start)
        return (share * weight[checks.endpoint]).astype(np.float32)

    def _price_paths(self, check_weight: Floats, sharpness: float) -> DelayPrices:
        """Weight flows back from the checks, and on through the latches that borrow."""
        model = self._model
        checks = model.checks
        delays = self._delays
        prices = DelayPrices(_zeros(delays.vertex.shape), _zeros(len(delays.arc)), _zeros((len(delays.arc), 2)))
        np.add.at(prices.vertex[:, SLEW], checks.vertex, check_weight * self._setup_by_slew)
        for _ in range(self._rounds):
            np.add.at(prices.vertex[:, DELAY], checks.vertex, check_weight)
            weight = _zeros(len(self._arrival))
            np.add.at(weight, checks.node, check_weight)
            link_weight = _zeros(len(model.paths.link_arc))
            find_weights(model.paths, delays.arc, self._arrival, f32(sharpness), weight, link_weight, prices.arc)
            check_weight = model.latches.pass_back(self._check_arrival, self._required, self._arrival, link_weight)
            if not check_weight.any():
                break
        return prices


def _zeros(shape: int | tuple[int, ...]) -> Floats:
    return np.zeros(shape, np.float32)


def _softly(exponent: Floats) -> Floats:
    """exp, for exponents up to 0. It is exactly 0 far below."""
    return np.exp(np.maximum(exponent, -_FARTHEST)) * (exponent > -_FARTHEST)


def _is_late(lateness: Floats) -> Floats:
    """The logistic function."""
    late = _softly(np.minimum(lateness, 0))
    return late / (late + _softly(-np.maximum(lateness, 0)))
