import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from netlist_io.tokens import Syntax, Tokens


def records_of(tokens):
    return [list(tokens.text(np.arange(a, a + n))) for a, n in zip(tokens.first, tokens.length, strict=True)]


@given(st.text("ab1é#\t \r\n", max_size=200))
def test_agrees_with_splitting_in_python(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("tokens") / "file"
    path.write_bytes(text.encode())
    lines = [re.sub(r"(^|\s)#.*", "", line).split() for line in text.splitlines()]
    tokens = Tokens(path, Syntax())
    assert records_of(tokens) == [words for words in lines if words]
    assert [tokens.error("", first).line for first in tokens.first] == [n for n, words in enumerate(lines, 1) if words]


def test_a_separator_stays_inside_a_leading_name_unless_that_is_a_keyword(tmp_path):
    (tmp_path / "file").write_text("a:b I:1:2\nCOUNT:3\n")
    tokens = Tokens(tmp_path / "file", Syntax(separators=b":", keywords=("count",)))
    assert records_of(tokens) == [["a:b", "I", "1", "2"], ["COUNT", "3"]]
