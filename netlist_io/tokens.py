"""The tokenizer for formats that have one record to a line."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from netlist_io.arrays import Indices, Integers
from netlist_io.errors import InputError
from netlist_io.files import read_bytes
from netlist_io.jit import kernel
from netlist_io.words import CR, LF, SPACE, Words, empty_spans, keyword_bytes, spells

_LETTER, _BLANK, _LINE_END, _SEPARATOR = range(4)


@dataclass(frozen=True)
class Syntax:
    comment: bytes = b"#"  # at the start of a word, hides the rest of the line
    separators: bytes = b""  # count as blanks, except inside the name that starts a line
    keywords: tuple[str, ...] = ()  # lower case; a separator does end a line's first word if it is one of these


@kernel
def _split(
    data: Integers, classes: Indices, comment: int, keywords: Integers, spans: Integers, lines: Indices
) -> tuple[int, int]:
    """Fill in each token's start and end, and each non-empty line's first token and number. Returns both counts."""
    at = 0
    tokens = 0
    records = 0
    line = 1
    line_is_new = True
    while at < len(data):
        kind = classes[data[at]]
        if kind != _LETTER:
            if kind == _LINE_END:
                line += not (data[at] == CR and at + 1 < len(data) and data[at + 1] == LF)
                line_is_new = True
            at += 1
        elif data[at] == comment:
            while at < len(data) and classes[data[at]] != _LINE_END:
                at += 1
        else:
            start = at
            while at < len(data):
                kind = classes[data[at]]
                if kind != _LETTER and (kind != _SEPARATOR or not line_is_new or spells(data, start, at, keywords)):
                    break
                at += 1
            if line_is_new:
                lines[records, 0] = tokens
                lines[records, 1] = line
                records += 1
            spans[tokens, 0] = start
            spans[tokens, 1] = at
            tokens += 1
            line_is_new = False
    return tokens, records


class Tokens(Words):
    """A record is a line that has any words."""

    def __init__(self, path: Path, syntax: Syntax, text: bytearray | None = None) -> None:
        self.path = path
        data = np.frombuffer(read_bytes(path) if text is None else text, np.uint8)
        classes = np.full(256, _LETTER, np.uint8)
        classes[: SPACE + 1] = _BLANK
        classes[[LF, CR]] = _LINE_END
        classes[list(syntax.separators)] = _SEPARATOR
        spans = empty_spans(data, 2)
        lines = empty_spans(data, 2)
        tokens, records = _split(data, classes, syntax.comment[0], keyword_bytes(syntax.keywords), spans, lines)
        super().__init__(data, spans[:tokens])
        self.first: Indices = lines[:records, 0].copy()  # of each record
        self.length: Indices = np.diff(self.first, append=np.int32(tokens))
        self._line = lines[:records, 1].copy()

    def after(self, records: Indices, skip: int) -> tuple[Indices, Indices]:
        """The tokens that follow the first `skip` of each record, and their positions in `records`."""
        counts = np.maximum(self.length[records] - skip, 0)
        owner = np.repeat(np.arange(len(records)), counts)
        return (self.first[records] + skip + counts - np.cumsum(counts))[owner] + np.arange(len(owner)), owner

    def error(self, cause: str, token: int | None = None) -> InputError:
        record = -1 if token is None else np.searchsorted(self.first, token, "right") - 1
        return InputError(cause, self.path, int(self._line[record]) if len(self._line) else None)
