"""The physical constraints of an XDC file: the places of ports and cells, and pblocks."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from netlist_io import names
from netlist_io.arrays import Indices, Names
from netlist_io.design import NONE
from netlist_io.fpga.fabric import Fabric
from netlist_io.fpga.pblocks import Pblocks
from netlist_io.netlist import Netlist
from netlist_io.notices import notify
from netlist_io.sdc.options import Options, takes
from netlist_io.sdc.tcl import make_interpreter
from netlist_io.sdc.tcl.parser import Place
from netlist_io.sdc.tcl.patterns import glob
from netlist_io.sdc.tcl.values import TRUTHS, TclError, Value, shown, split_list
from netlist_io.tcl_commands import install

_HANDLE = re.compile(r"(port|cell|pblock)s#([0-9]{1,9})")
_FILTER = re.compile(r'\s*(NAME|REF_NAME)\s*(=~|==)\s*"?([^\s"]+)"?\s*', re.IGNORECASE)
_QUERIES = """all_clocks all_ffs all_inputs all_outputs all_registers current_design current_project get_clocks
    get_debug_cores get_debug_ports get_iobanks get_nets get_pins get_property get_sites"""
_OTHER_COMMANDS = """connect_debug_port create_clock create_debug_core create_debug_port create_generated_clock
    create_interface group_path set_bus_skew set_case_analysis set_clock_groups set_clock_latency set_clock_sense
    set_clock_uncertainty set_data_check set_disable_timing set_external_delay set_false_path set_input_delay
    set_input_jitter set_load set_max_delay set_max_time_borrow set_min_delay set_multicycle_path
    set_operating_conditions set_output_delay set_propagated_clock set_switching_activity set_system_jitter set_units"""
_REFUSED = ("PROHIBIT", "EXCLUDE_PLACEMENT")  # Vivado would refuse places that take no notice of these.


class Xdc:
    """Cells and ports are the netlist's. Texts are empty where the file says nothing."""

    def __init__(self, path: Path, netlist: Netlist, fabric: Fabric) -> None:
        self.port_site = np.full(len(netlist.port_names), "", object)  # or package pin
        self.site, self.bel = np.full((2, len(netlist.cell_names)), "", object)
        self.pblocks = Pblocks(fabric, len(netlist.cell_names))
        self._names = {"port": names.plain(netlist.port_names), "cell": names.plain(netlist.cell_names)}
        self._index = {kind: names.index_of(known) for kind, known in self._names.items()}
        self._types = np.array(netlist.types, object)[netlist.cell_type]
        self._found: list[Indices] = []  # what each handle stands for
        self._ignored = set[str]()
        self._unmatched: dict[str, Place] = {}
        self._tcl = make_interpreter()
        install(self._tcl, self)
        for name in _QUERIES.split():
            self._tcl.commands[name] = lambda _: "others"
        for name in _OTHER_COMMANDS.split():
            self._tcl.commands[name] = partial(self._ignore, name)
        self._tcl.commands["set_property"] = self._set_property  # A value may look like an option.
        self._tcl.run_file(path)
        self.sources = tuple(self._tcl.sources)
        if self._unmatched:
            file, line = next(iter(self._unmatched.values()))
            notify(f"{file}:{line}: these match nothing in the design: {names.listed(self._unmatched)}.")
        if self._ignored:
            notify(f"{path}: these are ignored: {', '.join(sorted(self._ignored))}.")

    def _ignore(self, what: str, _: list[Value]) -> str:
        self._ignored.add(what)
        return ""

    def _known(self, kind: str) -> Names:
        return np.array(self.pblocks.names, object) if kind == "pblock" else self._names[kind]

    def _matching(self, known: Names, *patterns: str) -> Indices:
        self._tcl.charge(len(known) // 16)
        tests = [glob(pattern, classes=False).fullmatch for pattern in patterns]
        return np.flatnonzero(np.any([np.fromiter(map(bool, map(test, known)), bool, len(known)) for test in tests], 0))

    def _objects(self, kind: str, value: Value, *, anywhere: bool = False) -> Indices:
        """From handles and patterns. The name of a module's instance stands for its cells, and a bus's for its bits."""
        found = [np.zeros(0, int)]
        for word in split_list(str(value)):
            if (handle := _HANDLE.fullmatch(word)) and int(handle[2]) < len(self._found):
                if handle[1] != kind:
                    raise TclError(f"{kind}s are needed here, not {handle[1]}s; use get_{kind}s")
                found.append(self._found[int(handle[2])])
            elif not anywhere and (exact := self._index.get(kind, {}).get(word, NONE)) != NONE:
                found.append(np.array([exact]))
            else:
                starts = [word, f"*/{word}"][: 1 + anywhere]
                found.append(
                    self._matching(
                        self._known(kind), *starts, *(each + end for each in starts for end in ("/*", "[*]"))
                    )
                )
                if not len(found[-1]):
                    self._unmatched.setdefault(word, self._tcl.place)
        return np.concatenate(found)

    def _handle(self, kind: str, found: Indices) -> str:
        self._tcl.charge(len(found) // 256)
        self._found.append(found)
        return f"{kind}s#{len(self._found) - 1}"

    @takes("-quiet")
    def get_ports(self, _: Options, patterns: Value = "*") -> str:
        return self._handle("port", self._objects("port", patterns))

    @takes("-quiet")
    def get_pblocks(self, _: Options, patterns: Value = "*") -> str:
        return self._handle("pblock", self._objects("pblock", patterns))

    @takes("-quiet -hierarchical -filter=")
    def get_cells(self, options: Options, patterns: Value = "*") -> str:
        cells = self._objects("cell", patterns, anywhere="-hierarchical" in options)
        for term in options.text("-filter").split("&&") if "-filter" in options else ():
            if not (test := _FILTER.fullmatch(term)):
                raise TclError(f"the filter {shown(term)} is not supported; use NAME or REF_NAME, with =~, == and &&")
            known = self._names["cell"] if test[1].upper() == "NAME" else self._types
            cells = cells[self._matching(known[cells], test[3], test[3] + "/*")]
        return self._handle("cell", cells)

    @takes("-quiet")
    def create_pblock(self, _: Options, name: Value) -> str:
        return self._handle("pblock", np.array([self.pblocks.create(str(name))]))

    def _pblock(self, value: Value) -> int:
        if len(found := self._objects("pblock", value)) != 1:
            raise TclError(f"one pblock is needed here, but there are {len(found)}; name one that create_pblock made")
        return int(found[0])

    @takes("-quiet -top -add_primitives -clear_locs")
    def add_cells_to_pblock(self, options: Options, pblock: Value, *cells: Value) -> None:
        for each in ["*"] if "-top" in options else cells:
            members = self._objects("cell", each)
            self.pblocks.member[members] = self._pblock(pblock)
            if "-clear_locs" in options:
                self.site[members] = self.bel[members] = ""

    @takes("-quiet -add= -replace -locs=")
    def resize_pblock(self, options: Options, pblock: Value) -> None:
        ranges = [word for each in options.all("-add") for word in split_list(str(each))]
        self.pblocks.resize(self._pblock(pblock), ranges, replacing="-replace" in options)

    def _set_property(self, words: list[Value]) -> str:
        given = [str(word) for word in words if word not in ("-quiet", "-verbose")]
        if len(given) != 3 or len(pairs := split_list(given[1]) if given[0] == "-dict" else given[:2]) % 2:
            raise TclError(
                "set_property takes a name, a value and objects, or -dict with pairs and objects; correct it"
            )
        handle = _HANDLE.match(given[2])
        kind = handle[1] if handle else ""
        for name, value in zip(map(str.upper, pairs[::2]), pairs[1::2], strict=True):
            if name in _REFUSED and TRUTHS.get(value.lower(), value != "0"):
                raise TclError(f"{name} is not supported; remove it, or leave the placement to Vivado")
            if kind == "port" and name in ("PACKAGE_PIN", "LOC"):
                self.port_site[self._objects(kind, given[2])] = value.upper()
            elif kind == "cell" and name in ("LOC", "BEL"):
                (self.site if name == "LOC" else self.bel)[self._objects(kind, given[2])] = value
            else:
                self._ignored.add(name)
        return ""
