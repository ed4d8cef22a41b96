"""Editing a DEF in place: whatever no edit touches keeps its bytes."""

from functools import cached_property

import numpy as np

from netlist_io import columns
from netlist_io.arrays import AnyArray, Indices, Mask, Names
from netlist_io.design import NONE
from netlist_io.lefdef.deffile import SECTIONS, DefFile


class Splice:
    """Ranges are of tokens, and include both ends. An edit inside an earlier or wider one is dropped."""

    def __init__(self, file: DefFile) -> None:
        self._file = file
        self._start = file.spans[:, 0]
        self._end = file.spans[:, 1]
        self.newline = "\r\n" if b"\r\n" in file.data[:4096] else "\n"
        self._edits: list[tuple[AnyArray, ...]] = []

    def _edit(self, start: Indices, end: Indices, texts: Names | str) -> None:
        self._edits.append(tuple(np.broadcast_arrays(start, end, np.asarray(texts, object))))

    def replace(self, first: Indices, last: Indices, texts: Names | str) -> None:
        self._edit(self._start[first], self._end[last], texts)

    def append(self, tokens: Indices, texts: Names) -> None:
        self._edit(self._end[tokens], self._end[tokens], " " + texts)

    @cached_property
    def _comments(self) -> Indices:
        return np.flatnonzero(np.frombuffer(self._file.data, np.uint8) == ord("#"))

    def remove(self, first: Indices, last: Indices) -> None:
        """With the blanks before, unless a comment is among them."""
        before = self._end[first - 1]
        start = self._start[first]
        commented = np.searchsorted(self._comments, before) < np.searchsorted(self._comments, start)
        self._edit(np.where(commented, start, before), self._end[last], "")

    def remove_options(self, name: str, records: Indices, *keywords: str) -> None:
        """Of those records of a section."""
        section = self._file.section(name)
        options = section.options(*keywords)
        options = options[np.isin(section.option_record[options], records)]
        self.remove(section.option[options] - 1, section.option_end[options] - 1)

    def insert_lines(self, token: int, lines: Names | list[str]) -> None:
        """Before a token."""
        at = self._start[[token]]
        self._edit(at, at, "\n".join([*lines, ""]).replace("\n", self.newline))

    def change_records(self, name: str, removed: Mask, added: Names) -> None:
        """Remove the records that a mask marks and add others, making the section if need be."""
        file = self._file
        section = self._file.section(name)
        if section.header == NONE and len(added):
            later = file.start_of_sections(SECTIONS[SECTIONS.index(name) + 1 :])
            self.insert_lines(later, [f"{name.upper()} {len(added)} ;", *added, f"END {name.upper()}"])
        elif len(added) or removed.any():
            count = np.array([section.header + 1])
            self.replace(count, count, str((~removed).sum() + len(added)))
            self.remove(section.first[removed], section.last[removed])
            self.insert_lines(section.end, added)

    def result(self) -> bytes:
        size = np.array([len(self._file.data)])
        self._edit(size, size, "")
        start, end, texts = (np.concatenate(part) for part in zip(*self._edits, strict=True))
        order = np.lexsort((-end, end > start, start))
        start = start[order]
        end = end[order]
        texts = texts[order]
        reached = np.maximum.accumulate(np.append(0, end[:-1]))
        kept = start >= reached
        pieces = np.empty(2 * kept.sum(), object)
        pieces[0::2] = list(
            map(self._file.data.__getitem__, map(slice, reached[kept].tolist(), start[kept].tolist(), strict=True))
        )
        pieces[1::2] = list(map(columns.encode, texts[kept]))
        return b"".join(pieces)
