"""Verilog's tokens, without comments, attributes and directives."""

import re
from collections.abc import Sequence
from itertools import accumulate, repeat
from pathlib import Path

import numpy as np

from netlist_io import files, names
from netlist_io.design import Array
from netlist_io.errors import InputError
from netlist_io.jit import kernel
from netlist_io.words import CR, LF, SPACE, Stream, empty_spans, line_at

# The kinds of token. The three directions are in the order of `netlist.DIRECTIONS`.
INPUT, OUTPUT, INOUT, SUPPLY, NET, NAME, NUMBER, LITERAL, OTHER, END = range(10)
MODULE, ENDMODULE, ASSIGN, PARAMETER, IGNORED, SPECIFY, ENDSPECIFY, BEHAVIOUR = range(10, 18)
OPEN, CLOSE, OPEN_SQUARE, CLOSE_SQUARE, OPEN_CURLY, CLOSE_CURLY = range(18, 24)
COMMA, SEMICOLON, COLON, DOT, HASH, EQUALS, PLUS, MINUS, TIMES, OVER = range(24, 34)
LARGEST_NUMBER = 2**30

_KEYWORDS = {
    INPUT: "input",
    OUTPUT: "output",
    INOUT: "inout",
    SUPPLY: "supply0 supply1",
    NET: "wire tri tri0 tri1 triand trior wand wor uwire reg logic signed scalared vectored",
    MODULE: "module macromodule primitive",
    ENDMODULE: "endmodule endprimitive",
    ASSIGN: "assign",
    PARAMETER: "parameter localparam",
    IGNORED: "defparam specparam timeunit timeprecision",
    SPECIFY: "specify",
    ENDSPECIFY: "endspecify",
    BEHAVIOUR: "always always_comb always_ff always_latch initial function task generate genvar for if case begin "
    "integer real table",
}
_KIND_OF = {word: kind for kind, words in _KEYWORDS.items() for word in words.split()}
_KIND_OF |= {mark: OPEN + k for k, mark in enumerate("()[]{},;:.#=+-*/")}
_SLASH, _STAR, _BACKSLASH, _QUOTE, _TICK, _OPEN, _CLOSE, _APOSTROPHE = b"/*\\\"`()'"
_DIGITS = list(b"0123456789")
_LETTERS = np.array([bool(re.match(r"[\w$']|[^\0-\x7f]", chr(byte))) for byte in range(256)])
_CONDITIONS = ("`ifdef", "`ifndef", "`elsif", "`else", "`endif")
_ONE_WORD_DIRECTIVES = ("`celldefine", "`endcelldefine", "`resetall", "`nounconnected_drive", "`end_keywords")
_LINE_DIRECTIVES = (
    *("`timescale", "`default_nettype", "`define", "`undef", "`include", "`line", "`pragma", "`begin_keywords"),
    "`unconnected_drive",
)
_LINE = re.compile(rb"(?:\\\r?\n|[^\r\n])*")


@kernel
def _split(data: Array, letters: Array, spans: Array) -> tuple[int, int]:
    """Returns the count of tokens, and where a comment or attribute that never ends starts, or -1."""
    at, tokens, size = 0, 0, len(data)
    while at < size:
        start, byte, following = at, data[at], data[at + 1] if at + 1 < size else 0
        at += 1
        if byte <= SPACE:
            continue
        if byte == _SLASH and following == _SLASH:
            while at < size and data[at] != LF and data[at] != CR:
                at += 1
            continue
        if following == _STAR and (byte == _SLASH or (byte == _OPEN and at + 1 < size and data[at + 1] != _CLOSE)):
            closer, quoted = _SLASH if byte == _SLASH else _CLOSE, False
            at += 1
            while at + 1 < size and (quoted or data[at] != _STAR or data[at + 1] != closer):
                quoted ^= byte == _OPEN and data[at] == _QUOTE
                at += 2 if quoted and data[at] == _BACKSLASH else 1
            if at + 1 >= size:
                return tokens, start
            at += 2
            continue
        if byte == _BACKSLASH:
            while at < size and data[at] > SPACE:
                at += 1
        elif byte == _QUOTE:
            while at < size and data[at] != _QUOTE and data[at] != LF:
                at += 2 if data[at] == _BACKSLASH else 1
            at = min(at + 1, size)
        elif letters[byte] or byte == _TICK:
            while at < size and letters[data[at]]:
                at += 1
        spans[tokens, 0], spans[tokens, 1] = start, at
        tokens += 1
    return tokens, -1


def _spans(path: Path, data: bytes, defined: set[str]) -> Array:
    array = np.frombuffer(data, np.uint8)
    spans = empty_spans(array, 1)
    tokens, unclosed = _split(array, _LETTERS, spans)
    if unclosed >= 0:
        raise InputError("this comment or attribute never ends. Is the file truncated?", path, line_at(data[:unclosed]))
    spans = spans[:tokens]
    directives = np.flatnonzero(array[spans[:, 0]] == _TICK)
    return spans[_obey_directives(path, data, spans, directives, defined)] if len(directives) else spans


def _obey_directives(path: Path, data: bytes, spans: Array, directives: Array, defined: set[str]) -> Array:
    """Which tokens are left. A macro's use stays, and is an error wherever its value would matter."""
    kept, starts = np.ones(len(spans), bool), spans[:, 0].copy()
    branches: list[tuple[bool, bool]] = []  # for each open condition: this branch is read; no later one will be
    done = 0
    for token in directives:
        if token < done:
            continue
        word, argument = (data[slice(*spans[min(k, len(spans) - 1)])].decode("latin-1") for k in (token, token + 1))
        reading = not branches or branches[-1][0]
        kept[done:token], done = reading, token
        if word in _CONDITIONS:
            if word in ("`ifdef", "`ifndef"):
                branches.append((False, not reading))
            elif not branches:
                raise InputError(f"{word} has no `ifdef; remove it", path, line_at(data[: starts[token]]))
            _, decided = branches.pop()
            taken = not decided and (word == "`else" or (argument in defined) != (word == "`ifndef"))
            branches += [] if word == "`endif" else [(taken, decided or taken)]
            done += 1 if word in ("`else", "`endif") else 2
        elif word in _LINE_DIRECTIVES:
            done = int(np.searchsorted(starts, next(_LINE.finditer(data, starts[token])).end()))
            if reading and word in ("`define", "`undef"):
                (defined.add if word == "`define" else defined.discard)(argument)
        elif word in _ONE_WORD_DIRECTIVES:
            done += 1
        kept[token:done] = False
    if branches:
        raise InputError("an `ifdef has no `endif. Is the file truncated?", path, line_at(data))
    return kept


def _number(word: str) -> int:
    """The value of a plain number, or the width of a literal such as 4'b0."""
    digits = word.partition("'")[0].replace("_", "")
    return min(int(digits[:12]), LARGEST_NUMBER) if digits.isascii() and digits.isdigit() else 32


class VerilogFiles(Stream):
    def __init__(self, paths: Sequence[Path]) -> None:
        texts, defined = [bytes(files.read_bytes(path)) for path in paths], set[str]()
        offsets = [0, *accumulate(map(len, texts))]
        if offsets[-1] > files.MAX_BYTES:
            raise InputError(f"the Verilog files hold more than the limit of {files.MAX_BYTES:,} bytes", paths[-1])
        spans = [_spans(path, text, defined) + at for path, text, at in zip(paths, texts, offsets, strict=False)]
        super().__init__(b"".join(texts), np.concatenate(spans), paths, offsets[:-1])
        words, initials = self.words, self.initials
        kind, short = np.full(len(words), NAME, np.int8), np.flatnonzero(self.word_lengths <= max(map(len, _KIND_OF)))
        kind[short] = np.fromiter(map(_KIND_OF.get, words[short], repeat(NAME)), np.int8, len(short))
        kind[(kind == NAME) & ~_LETTERS[initials] & ((initials != _BACKSLASH) | (words == "\\"))] = OTHER
        numeric = np.flatnonzero(np.isin(initials, [*_DIGITS, _APOSTROPHE]))
        kind[numeric] = [LITERAL if "'" in word else NUMBER for word in words[numeric]]
        self.value = np.zeros(len(words), np.int64)  # of each word that is a number or a literal
        self.value[numeric] = list(map(_number, words[numeric]))
        self.kind = np.append(kind[self.word], np.full(8, END, np.int8))  # of each token; the parser looks ahead
        self.names = words.copy()  # each word as DEF would spell it
        self.escaped = np.flatnonzero((initials == _BACKSLASH) & (kind == NAME))
        if len(self.escaped):
            self.names[self.escaped] = names.escaped(np.array([word[1:] for word in words[self.escaped]], object))
            # `\a ` and `a` are one name.
            simple = self.escaped[["\\" not in name for name in self.names[self.escaped]]]
            if len(simple):
                ordinary = np.flatnonzero((kind == NAME) & (initials != _BACKSLASH))
                twin, same = names.look_up(words[ordinary], names.index_of(self.names[simple])), np.arange(len(words))
                same[simple[twin[twin >= 0]]] = ordinary[twin >= 0]
                self.word = same.astype(np.int32)[self.word]
