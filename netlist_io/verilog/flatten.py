"""Unfolding a Verilog hierarchy into one netlist. A scope is one use of a module."""

import re
from collections.abc import Container, Sequence
from pathlib import Path

import numpy as np

from netlist_io import columns, names
from netlist_io.design import MAX_CELLS, NONE, Array
from netlist_io.geometry import ragged_range, starts
from netlist_io.jit import kernel
from netlist_io.netlist import INOUT, Netlist, Terminal, distinct
from netlist_io.verilog import parser
from netlist_io.verilog.bits import LITERAL, MAX_BITS, Bits
from netlist_io.verilog.hierarchy import Hierarchy
from netlist_io.verilog.lexer import VerilogFiles

_OPEN_MARK = re.compile(r"_NC\d+")


def read_netlist(
    paths: Sequence[Path], cells: Container[str] = (), top: str | None = None, divider: str = "/"
) -> Netlist:
    """Modules named like one of the library's `cells` are stubs. `divider` joins the levels of a name."""
    return _Flattener(VerilogFiles(paths), cells, top, divider).netlist()


@kernel
def _join(first: Array, second: Array, root: Array) -> None:
    """Union-find. Each bit's `root` becomes the lowest bit that the pairs join it to."""
    for k in range(len(first)):
        a, b = first[k], second[k]
        while root[a] != a:
            root[a] = root[root[a]]
            a = root[a]
        while root[b] != b:
            root[b] = root[root[b]]
            b = root[b]
        root[max(a, b)] = min(a, b)
    for bit in range(len(root)):
        root[bit] = root[root[bit]]


class _Flattener:
    def __init__(self, source: VerilogFiles, cells: Container[str], top: str | None, divider: str) -> None:
        self.source, self.tables = source, parser.parse(source)
        self.hierarchy = hierarchy = Hierarchy(source, self.tables, cells, top)
        self.bits = Bits(source, self.tables, hierarchy.used)
        self.role, self.owner, self.bundle_name = self.tables.bundles.T[:3]
        self.parent, self.type_token, name_token = self.tables.instances.T[:3]
        self.modules = len(hierarchy.used)
        self.names = source.names.copy()
        if len(hierarchy.order) > 1:
            inner = self.names[source.escaped]
            self.names[source.escaped] = names.rewrite(inner, lambda text: text.replace(divider, "\\" + divider))
        self.instance_names = self.names[source.word[name_token]]
        unnamed = np.flatnonzero(name_token == NONE)  # Gate primitives need no name.
        self.instance_names[unnamed] = (
            self.names[source.word[self.type_token[unnamed]]] + "$" + columns.numbers(unnamed)
        )
        self._refuse_too_large()
        self._unfold(divider)

    def _refuse_too_large(self) -> None:
        counts = (
            ("instances", MAX_CELLS, np.bincount(self.parent, minlength=self.modules)),
            ("signal bits", MAX_BITS, np.diff(self.bits.module_start)),
            ("connected bits", MAX_BITS, np.bincount(self.bits.bundle_module, self.bits.bundle_width, self.modules)),
        )
        for what, limit, own in counts:
            if self.hierarchy.unfolded(own) > limit:
                cause = f"the design unfolds to more than the limit of {limit:,} {what}; place a part of it with --top"
                raise self.source.error(cause, self.tables.modules[self.hierarchy.top, 0])

    def _unfold(self, divider: str) -> None:
        """List the scopes level by level: each one's module, path, parent scope, and instance in that parent."""
        nested = np.flatnonzero(self.hierarchy.child != NONE)
        levels, first = (
            [(np.array([self.hierarchy.top]), np.array([""], object), np.zeros(1, int), np.zeros(1, int))],
            0,
        )
        while len(levels[-1][0]):
            module, path = levels[-1][:2]
            scope, k = self._copies(module, self.parent[nested])
            instance = nested[k]
            inner = path[scope] + self.instance_names[instance] + divider
            levels.append((self.hierarchy.child[instance], inner, first + scope, instance))
            first += len(module)
        self.module, self.path, self.outer, self.instance = map(np.concatenate, zip(*levels, strict=True))
        self.first_bit = starts(np.diff(self.bits.module_start)[self.module])
        self.shift = self.first_bit[:-1] - self.bits.module_start[self.module]  # from a module's bits to a scope's

    def _copies(self, users: Array, owner: Array) -> tuple[Array, Array]:
        """For items whose `owner` ascends: each pair of an entry of `users` and an item that it owns."""
        first = np.searchsorted(owner, users)
        user, k = ragged_range(np.searchsorted(owner, users, "right") - first)
        return user, first[user] + k

    def _connections(self) -> tuple[Array, Array, Array]:
        """Each connection's bundle, its position in its instance's list, and the port that it means, or NONE."""
        source, definition = self.source, self.hierarchy.definition
        connects = (self.role == parser.NAMED) | (self.role == parser.POSITIONAL)
        bundle = np.flatnonzero(connects & self.hierarchy.used[self.bits.bundle_module])
        instance, token = self.owner[bundle], self.bundle_name[bundle]
        position = ragged_range(np.bincount(instance))[1]
        ports, port = np.flatnonzero(self.role == parser.PORT), np.full(len(bundle), NONE)
        defined = np.flatnonzero(definition[instance] != NONE)
        module, by_name = definition[instance[defined]], self.role[bundle[defined]] == parser.NAMED
        # A key is a module and a word; positions follow the words.
        span = len(source.words) + len(self.role)
        rank = len(source.words) + ragged_range(np.bincount(self.owner[ports]))[1]
        keys = np.tile(self.owner[ports].astype(np.int64) * span, 2)
        keys += np.concatenate([source.word[self.bundle_name[ports]], rank])
        wanted = module * span + np.where(by_name, source.word[token[defined]], len(source.words) + position[defined])
        order = np.argsort(keys)
        hit = np.isin(wanted, keys)
        port[defined[hit]] = np.tile(ports, 2)[order[np.searchsorted(keys[order], wanted[hit])]]
        lost = (port == NONE) & (self.hierarchy.child[instance] != NONE) & (self.bits.bundle_width[bundle] > 0)
        source.refuse(lost, token, "the instantiated module has no port for {}; correct the connection")
        return bundle, position, port

    def _joined_bits(self, bundle: Array, port: Array) -> tuple[Array, Array]:
        """The pairs of unfolded bits that assignments and ports make one net. The second may be LITERAL."""
        bits = self.bits

        def shifted(bit: Array, scope: Array) -> Array:
            return np.where(bit == LITERAL, LITERAL, bit + self.shift[scope])

        sides = np.flatnonzero((self.role == parser.LEFT) & self.hierarchy.used[bits.bundle_module])
        side, k = ragged_range(bits.bundle_width[sides])
        scope, item = self._copies(self.module, self.owner[sides][side])
        left, right = (shifted(bits.at(sides[side] + which, k)[item], scope) for which in (0, 1))
        link, k = ragged_range(np.minimum(bits.bundle_width[bundle], bits.bundle_width[port]))
        scope, item = self._copies(self.instance[1:], self.owner[bundle][link])
        inner = shifted(bits.at(port[link], k)[item], scope + 1)
        outer = shifted(bits.at(bundle[link], k)[item], self.outer[scope + 1])
        first, second = np.concatenate([left, inner]), np.concatenate([right, outer])
        return first[first != LITERAL], second[first != LITERAL]

    def _bit_names(self, unfolded: Array) -> Array:
        scope = np.searchsorted(self.first_bit, unfolded, "right") - 1
        bit = unfolded - self.shift[scope]
        text, subscript = self.names[self.bits.word[self.bits.signal[bit]]], self.bits.subscript(bit)
        in_bus = subscript != parser.WHOLE
        text[in_bus] += "[" + columns.numbers(subscript[in_bus]) + "]"
        text[scope > 0] = self.path[scope[scope > 0]] + text[scope > 0]
        return text

    def _ports(self) -> tuple[Array, Array]:
        """The bits of the top module's ports from left to right, and their names."""
        bits = self.bits
        ports = np.flatnonzero((self.role == parser.PORT) & (self.owner == self.hierarchy.top))
        port, k = ragged_range(bits.bundle_width[ports])
        port, k = ports[port], bits.bundle_width[ports][port] - 1 - k
        bit = bits.at(port, k)
        port, k, bit = port[bit != LITERAL], k[bit != LITERAL], bit[bit != LITERAL]
        text, token = self._bit_names(bit + self.shift[0]), self.bundle_name[port]
        # In `.outside(inside)`, the port has a name of its own.
        renamed = (self.source.word[token] != bits.word[bits.signal[bit]]) & (self.source.text(token - 1) == ".")
        suffix = np.where(bits.bundle_width[port] > 1, "[" + columns.numbers(k) + "]", "")
        text[renamed] = (self.names[self.source.word[token]] + suffix)[renamed]
        return bit, text

    def _terminals(
        self, cell_type: Array, bundle: Array, position: Array, port: Array, k: Array
    ) -> tuple[list[Terminal], Array]:
        """The distinct terminals among bit `k` of the connections, and each one's index."""
        source, bits = self.source, self.bits
        token = np.where(port == NONE, self.bundle_name[bundle], self.bundle_name[port])
        nameless = (port == NONE) & (self.role[bundle] == parser.POSITIONAL)
        label = np.where(nameless, len(source.words) + position, source.word[token])
        example, terminal = distinct(distinct(cell_type, label)[1], k)
        stub_bit = np.where(port[example] == NONE, LITERAL, bits.at(port[example], k[example]))
        label_names = names.plain(source.names[source.word[token[example]]])
        terminals = []
        for pin, name, bit, subscript, direction in zip(
            example, label_names, stub_bit, bits.subscript(stub_bit), bits.direction[bits.signal[stub_bit]], strict=True
        ):
            declared = (
                None if subscript == parser.WHOLE else int(subscript),
                None if direction == NONE else int(direction),
            )
            which = int(position[pin]) if nameless[pin] else name
            terminals.append(Terminal(int(cell_type[pin]), which, int(k[pin]), *(declared if bit != LITERAL else ())))
        return terminals, terminal

    def _open_bits(self) -> Array:
        """Verilog cannot leave part of a bus open, so OpenROAD writes wires `_NC1`, `_NC2`... that are no nets."""
        bits, words = self.bits, self.source.words
        underscored = np.flatnonzero(self.source.initials == ord("_"))
        marks = [word for word in underscored if _OPEN_MARK.fullmatch(words[word])]
        used_once = np.bincount(self.source.word[self.tables.terms[:, 1]], minlength=len(words))[bits.word] == 1
        return bits.first_bit[:-1][np.isin(bits.word, marks) & used_once & (bits.direction == NONE)]

    def netlist(self) -> Netlist:
        source, bits, hierarchy = self.source, self.bits, self.hierarchy
        bundle, position, port = self._connections()
        nested = hierarchy.child[self.owner[bundle]] != NONE
        first, second = self._joined_bits(bundle[nested & (port != NONE)], port[nested & (port != NONE)])
        root = np.arange(self.first_bit[-1], dtype=np.int32)
        _join(first[second != LITERAL].astype(np.int32), second[second != LITERAL].astype(np.int32), root)

        leaves = np.flatnonzero((hierarchy.child == NONE) & hierarchy.used[self.parent])
        cell_scope, leaf = self._copies(self.module, self.parent[leaves])
        instance = leaves[leaf]
        example, leaf_type = distinct(source.word[self.type_token[leaves]])
        cell_names = self.instance_names[instance]
        cell_names[cell_scope > 0] = self.path[cell_scope[cell_scope > 0]] + cell_names[cell_scope > 0]
        source.refuse(
            names.repeats(cell_names), self.type_token[instance] + 1, "instance {} is named twice; rename one"
        )

        link, k = ragged_range(bits.bundle_width[bundle] * ~nested)
        bit = bits.at(bundle[link], k)
        wired = (bit != LITERAL) & ~np.isin(bit, self._open_bits())
        link, k, bit = link[wired], k[wired], bit[wired]
        owner = self.owner[bundle[link]]
        terminals, terminal = self._terminals(
            leaf_type[np.searchsorted(leaves, owner)], bundle[link], position[link], port[link], k
        )
        pin_cell, pin = self._copies(instance, owner)
        pin_token = self.bundle_name[bundle[link[pin]]]
        twice = np.ones(len(pin), bool)
        twice[distinct(pin_cell, terminal[pin])[0]] = False
        source.refuse(twice, pin_token, "port {} is connected twice; remove one connection")

        port_bit, port_names = self._ports()
        pin_root, port_root = root[bit[pin] + self.shift[cell_scope[pin_cell]]], root[port_bit + self.shift[0]]
        roots = np.flatnonzero(np.bincount(np.concatenate([pin_root, port_root]), minlength=len(root)))
        net_of_root = np.full(len(root), NONE, np.int32)
        net_of_root[roots] = np.arange(len(roots))
        net, net_names = net_of_root[root], self._bit_names(roots)
        others = np.flatnonzero((net != NONE) & np.isin(root, root[root != np.arange(len(root))]))
        net_names[net_of_root[port_root[::-1]]] = port_names[::-1]
        supplies = np.flatnonzero(bits.supply[bits.signal])
        scope, supply = self._copies(self.module, bits.module[bits.signal[supplies]])
        tied = np.concatenate([first[second == LITERAL], supplies[supply] + self.shift[scope]])
        direction, cell_token = bits.direction[bits.signal[port_bit]], self.type_token[instance]
        return Netlist(
            name=hierarchy.names[hierarchy.top],
            types=names.plain(source.names[source.word[self.type_token[leaves[example]]]]).tolist(),
            cell_names=cell_names,
            cell_type=leaf_type[leaf],
            terminals=terminals,
            pin_cell=pin_cell.astype(np.int32),
            pin_net=net_of_root[pin_root],
            pin_terminal=terminal[pin],
            net_names=net_names,
            constant=np.isin(np.arange(len(roots)), net[tied]),
            port_names=port_names,
            port_net=net_of_root[port_root],
            port_direction=np.where(direction == NONE, INOUT, direction),
            error_at_cell=lambda cause, cell: source.error(cause, cell_token[cell]),
            error_at_pin=lambda cause, pin: source.error(cause, pin_token[pin]),
            aliases=dict(zip(self._bit_names(others).tolist(), net[others].tolist(), strict=True)),
        )
