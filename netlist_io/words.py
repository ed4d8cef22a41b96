"""What every bulk reader works on: a file's tokens as numbered words.

Equal words share a number, so text work (decoding, parsing numbers, looking up names) is done once per
distinct word and readers work on integer arrays.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from netlist_io.arrays import Floats, Indices, Integers, Mask, Names
from netlist_io.errors import InputError
from netlist_io.jit import body, kernel, u64
from netlist_io.notices import notify

LF = 10
CR = 13
SPACE = 32
_MIXER = 0x9E3779B97F4A7C15
_EMPTY_WORD = 0x200  # its key
_BATCH = 64  # tokens


@body
def spells(data: Integers, start: int, end: int, keywords: Integers) -> bool:
    """Whether data[start:end] is, in either letter case, one of the blank-terminated `keywords`."""
    first = 0
    for last in range(len(keywords)):
        if keywords[last] == SPACE:
            same = last - first == end - start
            for k in range(last - first if same else 0):
                byte = data[start + k]
                same &= (byte + 32 if 65 <= byte <= 90 else byte) == keywords[first + k]
            if same:
                return True
            first = last + 1
    return False


@body
def _key(eights: Integers, start: int, length: int) -> int:
    """A word of up to eight bytes is its own key. A longer one has a hash whose low byte is NUL, as no word's is."""
    if length > 8:
        digest = u64(length)
        for at in range(start, start + length, 8):
            digest = (digest ^ digest >> u64(29) ^ eights[u64(min(at, start + length - 8))]) * u64(_MIXER)
        return digest & ~u64(0xFF) | u64(0x100)
    at = min(start, len(eights) - 1)
    return eights[u64(at)] >> u64(8 * (start - at)) & ~u64(0) >> u64(64 - 8 * length) if length else u64(_EMPTY_WORD)


@kernel
def _number_words(
    data: Integers, eights: Integers, spans: Integers, table: Integers, word: Indices, text: Integers, ends: Integers
) -> int:
    """Number the distinct words and list them in `text`, each ended by NUL. Returns their count.

    Returns -1 instead if they would fill over half the hash `table`, whose rows are a key and its word's number.
    """
    count = 0
    mask = u64(len(table) - 1)
    keys = np.empty(_BATCH, np.uint64)
    ends[0] = 0
    for batch in range(0, len(spans), _BATCH):
        tokens = range(batch, min(batch + _BATCH, len(spans)))
        for token in tokens:
            keys[token - batch] = _key(eights, spans[token, 0], spans[token, 1] - spans[token, 0])
        for token in tokens:  # With no branch between them, these reads wait for memory all at once.
            word[token] = table[keys[token - batch] * u64(_MIXER) >> u64(32) & mask, 1]
        for token in tokens:
            key = keys[token - batch]
            start = spans[token, 0]
            length = spans[token, 1] - start
            slot = key * u64(_MIXER) >> u64(32) & mask
            while table[slot, 0]:
                same = table[slot, 0] == key
                if same and length > 8:
                    first = ends[table[slot, 1]]
                    same = ends[table[slot, 1] + u64(1)] - first == length + 1
                    for k in range(length if same else 0):
                        same &= text[u64(first + k)] == data[u64(start + k)]
                if same:
                    break
                slot = slot + u64(1) & mask
            if not table[slot, 0]:
                if 2 * count >= len(table) - 1:
                    return -1
                for k in range(length):
                    text[u64(ends[count] + k)] = data[u64(start + k)]
                text[ends[count] + length] = 0
                ends[count + 1] = ends[count] + length + 1
                table[slot, 0], table[slot, 1] = key, count
                count += 1
            word[token] = table[slot, 1]
    return count


@kernel
def _mark_keywords(text: Integers, ends: Integers, keywords: Integers, words: Indices, marks: Mask) -> None:
    may_begin = np.zeros(256, np.bool_)  # Most words are names, which their first letter rules out.
    for k in range(len(keywords)):
        if k == 0 or keywords[k - 1] == SPACE:
            may_begin[keywords[k] | 32] = True
    for k, word in enumerate(words):
        marks[k] = may_begin[text[ends[word]] | 32] and spells(text, ends[word], ends[word + 1] - 1, keywords)


def keyword_bytes(keywords: tuple[str, ...]) -> Indices:
    return np.frombuffer("".join(f"{keyword} " for keyword in keywords).encode(errors="surrogateescape"), np.uint8)


def _number_or_nan(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return float("nan")


def empty_spans(data: Integers, bytes_per_token: int) -> Integers:
    """Room for each token's start and end. It is sized for the worst case: untouched pages cost no memory."""
    return np.empty((len(data) // bytes_per_token + 2, 2), np.int32)


def _numbered(data: Integers, spans: Integers, room: int, repeats: int = 8) -> tuple[Indices, Indices, Indices]:
    """Each token's word; the distinct words, each ended by NUL; and where they end. They must fit `room` bytes."""
    tokens = len(spans)
    word = np.empty(tokens, np.int32)
    text = np.empty(room + tokens + 1, np.uint8)
    ends = np.empty(tokens + 1, np.int32)
    slots = 2 ** (tokens // repeats + 1).bit_length()  # A small table is much faster, and most words repeat.
    padded = data if len(data) > 8 else np.frombuffer(data.tobytes().ljust(9), np.uint8)
    eights = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))  # the eight bytes from each offset
    eights.flags.writeable = False
    while (words := _number_words(data, eights, spans, np.zeros((slots, 2), np.uint64), word, text, ends)) < 0:
        slots *= 4
    return word, text[: ends[words]].copy(), ends[: words + 1].copy()


def _decoded(text: Integers) -> Names:
    return np.array(text.tobytes().decode(errors="surrogateescape").split("\0")[:-1], object)


class Words(ABC):
    """Methods take arrays of token indices."""

    def __init__(self, data: Integers, spans: Integers) -> None:
        self.word, self._text, self._ends = _numbered(data, spans, len(data))  # `word` is each token's.

    @property
    def initials(self) -> Integers:
        """The first byte of each word."""
        return self._text[self._ends[:-1]]

    @property
    def word_lengths(self) -> Integers:
        return np.diff(self._ends) - 1

    @cached_property
    def words(self) -> Names:
        return _decoded(self._text)

    def _distinct(self, tokens: Indices) -> tuple[Indices, Indices]:
        """The distinct words among the tokens, and each token's word."""
        word = self.word[tokens]
        used = np.zeros(len(self._ends), bool)
        used[word] = True
        return np.flatnonzero(used), word

    def text(self, tokens: Indices | int) -> Any:
        """An array of str, or one str."""
        return self.words[self.word[tokens]]

    def spell(self, tokens: Indices, *keywords: str) -> Mask:
        """Which tokens are one of the lower-case `keywords`, in any letter case."""
        words = self.word[tokens]
        few = np.size(words) < len(self._ends)  # Otherwise each word is looked at once, not once for each use.
        asked = np.ravel(words) if few else np.arange(len(self._ends) - 1, dtype=np.int32)
        marks = np.empty(len(asked), bool)
        _mark_keywords(self._text, self._ends, keyword_bytes(keywords), asked, marks)
        return marks.reshape(np.shape(words)) if few else marks[words]

    def _places(self, words: Indices, names: Names) -> Indices:
        """Where each word is among the names. Numbering both together is several times as fast as a dict."""
        listed = np.frombuffer("\0".join([*names.tolist(), ""]).encode(errors="surrogateescape"), np.uint8)
        ends = np.flatnonzero(listed == 0)
        first = np.concatenate([np.append(0, ends + 1)[:-1], self._ends[words] + len(listed)])
        spans = np.column_stack([first, np.append(ends, self._ends[words + 1] + len(listed) - 1)]).astype(np.int32)
        data = np.append(listed, self._text)
        number = _numbered(data, spans, len(data), repeats=1)[0]
        place = np.full(len(number), -1, np.int32)
        place[number[: len(names)]] = np.arange(len(names))
        return place[number[len(names) :]]

    def look_up(self, tokens: Indices, index: Mapping[str, int] | Names) -> Indices:
        """Each token's entry in a mapping, or its place in an array of names; or -1."""
        words, word = self._distinct(tokens)
        entries = np.empty(len(self._ends), np.int32)
        if isinstance(index, np.ndarray):
            entries[words] = self._places(words, index)
        else:
            entries[words] = np.fromiter(map(index.get, self.words[words], repeat(-1)), np.int32, len(words))
        return entries[word]

    def numbers_or_nan(self, tokens: Indices) -> Floats:
        words, word = self._distinct(tokens)
        values = np.empty(len(self.words))
        try:
            values[words] = self.words[words].astype(float)
        except ValueError:
            values[words] = list(map(_number_or_nan, self.words[words]))
        return values[word]

    def numbers(self, tokens: Indices, meaning: str, limit: float = np.inf) -> Floats:
        """The tokens as finite numbers of magnitude under `limit`; `meaning` names them in the error."""
        values = self.numbers_or_nan(tokens)
        self.refuse(~np.isfinite(values), tokens, f"{meaning} is {{}}, which is not a finite number; correct it")
        self.refuse(abs(values) >= limit, tokens, f"{meaning} is {{}}, beyond the limit of {limit:g}; correct it")
        return values

    def refuse(self, bad: Mask, tokens: Indices, cause: str) -> None:
        """Raise an error at the first of `tokens` that is `bad`, with its text in place of `{}`."""
        if bad.any():
            token = tokens[bad].min()
            raise self.error(cause.replace("{}", repr(self.text(token)[:80])), token)

    def mention(self, odd: Mask, tokens: Indices, remark: str) -> None:
        """Like `refuse`, but a notice."""
        if odd.any():
            token = tokens[odd].min()
            more = f" ({odd.sum() - 1:,} more are like it)" if odd.sum() > 1 else ""
            notify(f"{self.error(remark.replace('{}', repr(self.text(token)[:80])), token)}{more}.")

    @abstractmethod
    def error(self, cause: str, token: int | None = None) -> InputError:
        """An error at the token's line, or else at the last line."""


class Stream(Words):
    """The tokens of free-form files that lie end to end in `data`, each from its entry in `offsets`."""

    def __init__(self, data: bytes, spans: Integers, paths: Sequence[Path], offsets: Sequence[int] = (0,)) -> None:
        super().__init__(np.frombuffer(data, np.uint8), spans)
        self.data = data
        self.spans = spans
        self.paths = paths
        self._offsets = offsets

    def distinct_texts(self, spans: Integers) -> tuple[Names, Indices]:
        """The distinct texts of any stretches of the data, and each stretch's index among them."""
        word, text, _ = _numbered(np.frombuffer(self.data, np.uint8), spans, int(np.diff(spans).sum()))
        return _decoded(text), word

    def error(self, cause: str, token: int | None = None) -> InputError:
        at = self.spans[-1 if token is None else token, 0] if len(self.spans) else 0
        file = int(np.searchsorted(self._offsets, at, "right")) - 1
        return InputError(cause, self.paths[file], line_at(self.data[self._offsets[file] : at]))


def line_at(text_before: bytes) -> int:
    return len((text_before + b".").splitlines())
