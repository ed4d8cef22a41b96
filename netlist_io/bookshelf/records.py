"""What all Bookshelf files share: a banner, counts in the header, and one record to a line."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from netlist_io.arrays import Indices, Names
from netlist_io.tokens import Syntax, Tokens

ROUTE_LISTS = ("numniterminals", "numblockagenodes", "numedgecapacityadjustments")
ROUTE_SETTINGS = (
    *("grid", "verticalcapacity", "horizontalcapacity", "minwirewidth", "minwirespacing", "viaspacing"),
    *("gridorigin", "tilesize", "blockageporosity"),
)
_COUNTS = ("numnodes", "numterminals", "numnets", "numpins", "numrows", "numnonrectangularnodes", *ROUTE_LISTS)
ROW_KEYWORDS = (
    *("coordinate", "height", "sitewidth", "sitespacing", "siteorient", "sitesymmetry"),
    *("subroworigin", "numsites"),
)
_SYNTAX = Syntax(separators=b":", keywords=(*_COUNTS, *ROW_KEYWORDS, *ROUTE_SETTINGS, "netdegree", "rowbasedplacement"))


class BookshelfFile(Tokens):
    def __init__(self, path: Path) -> None:
        super().__init__(path, _SYNTAX)
        header = self.spell(self.first, *_COUNTS)
        self.counts = np.flatnonzero(header)  # the header's records that promise a count
        header[:1] |= self.spell(self.first[:1], "ucla", "ucsc", "shapes")
        self.records: Indices = np.flatnonzero(~header)  # all but the header

    def need_words(self, records: Indices, count: int, form: str) -> Indices:
        """The first token of each record, all of which must have at least `count`."""
        first = self.first[records]
        cause = f"the line that starts {{}} is incomplete; expected `{form}`. Is the file truncated?"
        self.refuse(self.length[records] < count, first, cause)
        return first

    def check_count(self, keyword: str, found: int) -> None:
        """Fewer than the header promises means a truncated file. More is what a hand edit leaves, and is fine."""
        records = self.counts[self.spell(self.first[self.counts], keyword.lower())]
        promised = self.numbers(self.need_words(records, 2, f"{keyword} : count") + 1, keyword)
        if len(promised) and found < promised[0]:
            cause = f"{keyword} is {promised[0]:.0f} but the file ends after {found}"
            raise self.error(f"{cause}; it is truncated, or the count needs correcting")

    def cells(self, tokens: Indices, index: Mapping[str, int] | Names) -> Indices:
        cells = self.look_up(tokens, index)
        self.refuse(cells < 0, tokens, "unknown node {}; add it to the .nodes file or correct the name")
        return cells

    def refuse_repeats(self, cells: Indices, tokens: Indices) -> None:
        repeated = np.ones(len(cells), bool)
        repeated[np.unique(cells, return_index=True)[1]] = False
        self.refuse(repeated, tokens, "node {} is listed twice; remove one of the lines")
