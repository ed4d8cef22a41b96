"""Which modules a design is made of, and which are only stubs for cells."""

import graphlib
from collections.abc import Container

import numpy as np

from netlist_io import names
from netlist_io.design import NONE, Array
from netlist_io.netlist import distinct
from netlist_io.verilog import parser
from netlist_io.verilog.lexer import VerilogFiles

MAX_DEPTH = 256
_SIMULATION_ONLY = ("glbl",)  # Vivado appends this module to its netlists.


class Hierarchy:
    """A module is a leaf if the library has a cell of its name, or if it has nothing but declarations."""

    def __init__(self, source: VerilogFiles, tables: parser.Tables, cells: Container[str], top: str | None) -> None:
        self._source, self._tables = source, tables
        name, self._fault, self._fault_token, self._last_token, uses_parameters = tables.modules.T
        self.names = names.plain(source.names[source.word[name]])
        self._module_of_word = np.full(len(source.words), NONE)
        self._module_of_word[source.word[name]] = np.arange(len(name))
        self._parent, type_token, _, overrides, _ = tables.instances.T
        self.definition: Array = self._module_of_word[source.word[type_token]]  # of each instance's type, or NONE
        self._instances = np.bincount(self._parent, minlength=len(name))
        assigns = np.isin(np.arange(len(name)), tables.bundles[tables.bundles[:, 0] == parser.LEFT, 1])
        in_library = np.array([module in cells or module in _SIMULATION_ONLY for module in self.names])
        empty = (self._instances == 0) & ~assigns & (self._fault == 0)
        self.leaf = in_library | empty
        self._refuse(self._fault == parser.TRUNCATED)
        source.refuse(names.repeats(self.names) & ~self.leaf, name, "module {} is defined twice; remove one")
        self.child = np.where(self.leaf[self.definition], NONE, self.definition)  # the module that an instance unfolds
        self.top = self._find_top(top)
        self.order = self._bottom_up()
        self.used = np.isin(np.arange(len(name)), self.order)
        self._refuse(self.used)
        unsure = self.used[self._parent] & (self.child != NONE) & (overrides > 0) & (uses_parameters[self.child] > 0)
        source.refuse(
            unsure, type_token, "this instance overrides parameters that size {}; synthesize the design first"
        )

    def _refuse(self, modules: Array) -> None:
        for module in np.flatnonzero(modules & (self._fault > 0))[:1]:
            self._source.refuse(np.ones(1, bool), self._fault_token[[module]], parser.FAULTS[self._fault[module]])

    def _find_top(self, wanted: str | None) -> int:
        source, name = self._source, self._tables.modules[:, 0]
        named = np.isin(np.arange(len(name)), self.definition[~self.leaf[self._parent]])
        for module in np.flatnonzero((self._fault > 0) & ~self.leaf):  # Its instances were not all read.
            mentioned = self._module_of_word[source.word[name[module] + 1 : self._last_token[module] + 1]]
            named[mentioned[(mentioned != NONE) & (mentioned != module)]] = True
        tops = np.flatnonzero(~named & ~self.leaf)
        if wanted is not None:
            if wanted not in self.names:
                known = names.listed(self.names[tops].tolist()) or "none"
                raise source.error(f"no module is called {wanted!r}; correct --top (candidates: {known})", name[0])
            return self._module_of_word[source.word[name[self.names == wanted][0]]]
        self._refuse(~self.leaf & (~named | (not len(tops))))
        if len(tops) > 1:
            cause = f"{len(tops)} modules could be the top: {names.listed(self.names[tops].tolist())}"
            raise source.error(f"{cause}; choose one with --top", name[tops[1]])
        if self.leaf.all():
            raise source.error("no module has any instance; name the gate-level netlist too", name[0])
        # Where every module is instantiated, some are in a cycle, which the next step names.
        return tops[0] if len(tops) else NONE

    def _bottom_up(self) -> list[int]:
        """The top module and all under it, each after those that it instantiates."""
        nested = np.flatnonzero(self.child != NONE)
        nested = nested[distinct(self._parent[nested], self.child[nested])[0]]
        children: dict[int, list[int]] = {module: [] for module in range(len(self.leaf))}
        for parent, child in zip(self._parent[nested].tolist(), self.child[nested].tolist(), strict=True):
            children[parent].append(child)
        reached = {} if self.top != NONE else children
        waiting = [self.top] if self.top != NONE else []
        while waiting:
            if (module := waiting.pop()) not in reached:
                reached[module] = children[module]
                waiting += children[module]
        try:
            order = list(graphlib.TopologicalSorter(reached).static_order())
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            instance = np.argmax((self._parent == cycle[0]) & (self.child == cycle[1]))
            cause = f"module {self.names[cycle[0]]!r} instantiates itself ({' > '.join(self.names[cycle])})"
            raise self._source.error(f"{cause}; break the cycle", self._tables.instances[instance, 1]) from None
        depth: dict[int, int] = {}
        for module in order:
            depth[module] = 1 + max(map(depth.__getitem__, children[module]), default=0)
        if depth[self.top] > MAX_DEPTH:
            cause = f"the hierarchy is deeper than the limit of {MAX_DEPTH} levels; flatten it"
            raise self._source.error(cause, self._tables.modules[self.top, 0])
        return order

    def unfolded(self, own: Array) -> float:
        """The sum of a count for each module over the whole unfolded design."""
        nested = np.flatnonzero(self.child != NONE)
        first = np.searchsorted(self._parent[nested], np.arange(len(own) + 1))
        total, child = own.astype(float), self.child[nested]
        for module in self.order:
            if first[module] < first[module + 1]:
                total[module] = min(total[module] + total[child[first[module] : first[module + 1]]].sum(), 1e100)
        return total[self.top]
