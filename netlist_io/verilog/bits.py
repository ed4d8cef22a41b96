"""Every module's signals and bundles as numbered bits, before any hierarchy is unfolded."""

import numpy as np

from netlist_io.design import NONE, Array
from netlist_io.geometry import ragged_range, starts
from netlist_io.verilog import lexer, parser
from netlist_io.verilog.parser import WHOLE

MAX_WIDTH = 2**20  # of a bus or a literal
MAX_BITS = 2**26  # of all signals, and of all connections, in the files and in the unfolded design
LITERAL = -1  # in place of a bit


class Bits:
    """Bits are numbered module by module, and from the right within a signal or a bundle."""

    def __init__(self, source: lexer.VerilogFiles, tables: parser.Tables, used: Array) -> None:
        self._source = source
        role, owner = tables.bundles[:, 0], tables.bundles[:, 1]
        connects = (role == parser.NAMED) | (role == parser.POSITIONAL)
        self.bundle_module = owner.copy()
        self.bundle_module[connects] = tables.instances[owner[connects], 0]
        # Of other modules only the ports matter, as they may be stubs.
        terms = tables.terms[(used[self.bundle_module] | (role == parser.PORT))[tables.terms[:, 0]]]
        bundle, token, left, right, _ = terms.T
        named = source.kind[token] == lexer.NAME
        signal = np.zeros(len(terms), np.int64)
        signal[named] = self._number_signals(tables.signals, self.bundle_module[bundle[named]], token[named], used)

        width, first = np.ones(len(terms), np.int64), np.full(len(terms), LITERAL)
        width[named], first[named] = self.width[signal[named]], self.first_bit[signal[named]]
        literals = np.flatnonzero(~named)
        width[literals] = np.where(
            source.kind[token[literals]] == lexer.NUMBER, 32, source.value[source.word[token[literals]]]
        )
        source.refuse(width > MAX_WIDTH, token, f"{{}} is wider than the limit of {MAX_WIDTH:,} bits; split it")
        sliced = np.flatnonzero(named & (left != WHOLE) & used[self.bundle_module[bundle]])
        low, high = (self._position(signal[sliced], end[sliced], token[sliced]) for end in (right, left))
        source.refuse(low > high, token[sliced], "this slice of {} runs against its declaration; swap its ends")
        width[sliced], first[sliced] = high - low + 1, first[sliced] + low
        source.refuse(np.cumsum(width) > MAX_BITS, token, f"at {{}}, connections pass the limit of {MAX_BITS:,} bits")

        self.bundle_width = np.bincount(bundle, width, len(role)).astype(np.int64)
        self._bundle_end = np.cumsum(self.bundle_width)
        term, k = ragged_range(width)
        self._listed = np.where(named[term], first[term] + width[term] - 1 - k, LITERAL).astype(np.int32)

    def _number_signals(self, declared: Array, module: Array, token: Array, used: Array) -> Array:
        """Returns the signal of each use. A name that is never declared is a single wire."""
        source, count = self._source, len(declared)
        module, token = np.concatenate([declared[:, 0], module]), np.concatenate([declared[:, 1], token])
        keys, signal = np.unique(module.astype(np.int64) * len(source.words) + source.word[token], return_inverse=True)
        self.module, self.word = np.divmod(keys, len(source.words))
        _, name, kind, left, right = declared.T
        own, ranged = signal[:count], left != WHOLE
        self.left, self.right = np.full((2, len(keys)), WHOLE, np.int64)
        self.left[own[ranged]], self.right[own[ranged]] = left[ranged], right[ranged]
        clash = ranged & used[declared[:, 0]] & ((self.left[own] != left) | (self.right[own] != right))
        source.refuse(clash, name, "{} is declared with two ranges; make them agree")
        self.direction, self.supply = np.full(len(keys), NONE), np.zeros(len(keys), bool)
        self.direction[own[kind <= lexer.INOUT]] = kind[kind <= lexer.INOUT]
        self.supply[own[kind == lexer.SUPPLY]] = True
        self.width = abs(self.left - self.right) + 1
        source.refuse(
            self.width[own] > MAX_WIDTH, name, f"{{}} is wider than the limit of {MAX_WIDTH:,} bits; split it"
        )
        source.refuse(
            np.cumsum(self.width)[own] > MAX_BITS, name, f"at {{}}, signals pass the limit of {MAX_BITS:,} bits"
        )
        self.first_bit = starts(self.width)
        self.module_start = self.first_bit[np.searchsorted(self.module, np.arange(len(used) + 1))]
        self.signal, self._offset = ragged_range(self.width)  # of each bit
        return signal[count:]

    def _position(self, signal: Array, subscript: Array, token: Array) -> Array:
        left, right = self.left[signal], self.right[signal]
        self._source.refuse(left == WHOLE, token, "{} is not declared as a bus; declare it with its range")
        position = np.where(left >= right, subscript - right, right - subscript)
        outside = (position < 0) | (position >= self.width[signal])
        self._source.refuse(outside, token, "this subscript is outside the declared range of {}; correct one of them")
        return position

    def at(self, bundle: Array, position: Array) -> Array:
        """The bit at each position from the right of each bundle. Verilog pads a short bundle with zeros."""
        inside = position < self.bundle_width[bundle]
        found = np.full(len(bundle), LITERAL, np.int32)
        found[inside] = self._listed[(self._bundle_end[bundle] - 1 - position)[inside]]
        return found

    def subscript(self, bit: Array) -> Array:
        """Each bit's subscript in its bus, or WHOLE."""
        left, right = self.left[self.signal[bit]], self.right[self.signal[bit]]
        return right + np.sign(left - right) * self._offset[bit]
