"""The tokenizer for every bulk format: one compiled pass turns bytes into numbered words.

Equal words share a number, so text work (decoding, parsing numbers, looking up names) is done once per
distinct word and readers work on integer arrays.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from pathlib import Path

import numpy as np

from netlist_io.design import Array
from netlist_io.errors import InputError
from netlist_io.files import read_bytes
from netlist_io.jit import body, i64, kernel, u64

_LETTER, _BLANK, _LINE_END, _SEPARATOR = range(4)
_LF, _CR, _SPACE = 10, 13, 32


@dataclass(frozen=True)
class Syntax:
    comment: bytes = b"#"  # at the start of a word, hides the rest of the line
    separators: bytes = b""  # count as blanks, except inside the name that starts a line
    keywords: tuple[str, ...] = ()  # lower case; a separator does end a line's first word if it is one of these


@body
def _spells(data: Array, start: int, end: int, keywords: Array) -> bool:
    """Whether data[start:end] is, in either letter case, one of the blank-terminated `keywords`."""
    first = 0
    for last in range(len(keywords)):
        if keywords[last] == _SPACE:
            same = last - first == end - start
            for k in range(last - first if same else 0):
                byte = data[start + k]
                same &= (byte + 32 if 65 <= byte <= 90 else byte) == keywords[first + k]
            if same:
                return True
            first = last + 1
    return False


@kernel
def _split(data: Array, classes: Array, comment: int, keywords: Array, spans: Array, lines: Array) -> tuple[int, int]:
    """Fill in each token's start and end, and each non-empty line's first token and number. Returns both counts."""
    at, tokens, records, line, line_is_new = 0, 0, 0, 1, True
    while at < len(data):
        kind = classes[data[at]]
        if kind != _LETTER:
            if kind == _LINE_END:
                line += not (data[at] == _CR and at + 1 < len(data) and data[at + 1] == _LF)
                line_is_new = True
            at += 1
        elif data[at] == comment:
            while at < len(data) and classes[data[at]] != _LINE_END:
                at += 1
        else:
            start = at
            while at < len(data):
                kind = classes[data[at]]
                if kind != _LETTER and (kind != _SEPARATOR or not line_is_new or _spells(data, start, at, keywords)):
                    break
                at += 1
            if line_is_new:
                lines[records, 0], lines[records, 1] = tokens, line
                records += 1
            spans[tokens, 0], spans[tokens, 1] = start, at
            tokens += 1
            line_is_new = False
    return tokens, records


@kernel
def _number_words(data: Array, spans: Array, table: Array, word: Array, text: Array, ends: Array) -> int:
    """Number the distinct words and list them in `text`, one to a line. Returns their count."""
    count, mask = 0, len(table) - 1
    ends[0] = 0
    for token in range(len(spans)):
        start, length = spans[token, 0], spans[token, 1] - spans[token, 0]
        digest = u64(length)
        for k in range(length):
            digest = (digest ^ u64(data[start + k])) * u64(0x9E3779B97F4A7C15)
        slot = i64(digest >> u64(32)) & mask
        while table[slot]:
            first = ends[table[slot] - 1]
            same = ends[table[slot]] - first == length + 1
            for k in range(length if same else 0):
                same &= text[first + k] == data[start + k]
            if same:
                break
            slot = (slot + 1) & mask
        if not table[slot]:
            for k in range(length):
                text[ends[count] + k] = data[start + k]
            text[ends[count] + length] = _LF
            ends[count + 1] = ends[count] + length + 1
            count += 1
            table[slot] = count
        word[token] = table[slot] - 1
    return count


@kernel
def _mark_keywords(text: Array, ends: Array, keywords: Array, marks: Array) -> None:
    for word in range(len(ends) - 1):
        marks[word] = _spells(text, ends[word], ends[word + 1] - 1, keywords)


def _keyword_bytes(keywords: tuple[str, ...]) -> Array:
    return np.frombuffer("".join(f"{keyword} " for keyword in keywords).encode(), np.uint8)


def _number_or_nan(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return float("nan")


class Tokens:
    """The words of a file. A record is a line that has any; methods take arrays of token indices."""

    def __init__(self, path: Path, syntax: Syntax) -> None:
        self.path = path
        data = np.frombuffer(read_bytes(path), np.uint8)
        classes = np.full(256, _LETTER, np.uint8)
        classes[: _SPACE + 1] = _BLANK
        classes[[_LF, _CR]] = _LINE_END
        classes[list(syntax.separators)] = _SEPARATOR
        # Sized for the worst case; pages that are never touched cost no memory.
        spans, lines = np.empty((2, len(data) // 2 + 1, 2), np.int32)
        tokens, records = _split(data, classes, syntax.comment[0], _keyword_bytes(syntax.keywords), spans, lines)
        self.first: Array = lines[:records, 0].copy()  # of each record
        self.length: Array = np.diff(self.first, append=tokens)
        self._line = lines[:records, 1].copy()
        self._word = np.empty(tokens, np.int32)
        text, ends = np.empty(len(data) + 1, np.uint8), np.empty(tokens + 1, np.int32)
        table = np.zeros(2 ** (tokens + tokens // 4).bit_length(), np.int32)
        words = _number_words(data, spans[:tokens], table, self._word, text, ends)
        self._text, self._ends = text[: ends[words]].copy(), ends[: words + 1].copy()

    @cached_property
    def _words(self) -> Array:
        return np.array(self._text.tobytes().decode(errors="surrogateescape").split("\n")[:-1], object)

    def _distinct(self, tokens: Array) -> Array:
        used = np.zeros(len(self._words), bool)
        used[self._word[tokens]] = True
        return np.flatnonzero(used)

    def text(self, tokens: Array) -> Array:
        return self._words[self._word[tokens]]

    def spell(self, tokens: Array, *keywords: str) -> Array:
        """Which tokens are one of the lower-case `keywords`, in any letter case."""
        marks = np.empty(len(self._ends) - 1, bool)
        _mark_keywords(self._text, self._ends, _keyword_bytes(keywords), marks)
        return marks[self._word[tokens]]

    def look_up(self, tokens: Array, index: Mapping[str, int]) -> Array:
        """Each token's entry in `index`, or -1."""
        words, entries = self._distinct(tokens), np.empty(len(self._words), np.int32)
        entries[words] = np.fromiter(map(index.get, self._words[words], repeat(-1)), np.int32, len(words))
        return entries[self._word[tokens]]

    def numbers_or_nan(self, tokens: Array) -> Array:
        words, values = self._distinct(tokens), np.empty(len(self._words))
        try:
            values[words] = self._words[words].astype(float)
        except ValueError:
            values[words] = list(map(_number_or_nan, self._words[words]))
        return values[self._word[tokens]]

    def numbers(self, tokens: Array, meaning: str, limit: float = np.inf) -> Array:
        """The tokens as finite numbers of magnitude under `limit`; `meaning` names them in the error."""
        values = self.numbers_or_nan(tokens)
        self.refuse(~np.isfinite(values), tokens, f"{meaning} is {{}}, which is not a finite number; correct it")
        self.refuse(abs(values) >= limit, tokens, f"{meaning} is {{}}, beyond the limit of {limit:g}; correct it")
        return values

    def after(self, records: Array, skip: int) -> tuple[Array, Array]:
        """The tokens that follow the first `skip` of each record, and their positions in `records`."""
        counts = np.maximum(self.length[records] - skip, 0)
        owner = np.repeat(np.arange(len(records)), counts)
        return (self.first[records] + skip + counts - np.cumsum(counts))[owner] + np.arange(len(owner)), owner

    def refuse(self, bad: Array, tokens: Array, cause: str) -> None:
        """Raise an error at the first of `tokens` that is `bad`, with its text in place of `{}`."""
        if bad.any():
            token = tokens[bad].min()
            raise self.error(cause.replace("{}", repr(self.text(token)[:80])), token)

    def error(self, cause: str, token: int | None = None) -> InputError:
        """An error at the token's line, or else at the last line."""
        record = -1 if token is None else np.searchsorted(self.first, token, "right") - 1
        return InputError(cause, self.path, int(self._line[record]) if len(self._line) else None)
