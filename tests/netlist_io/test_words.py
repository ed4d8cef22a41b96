from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from netlist_io.tokens import Syntax, Tokens


@given(st.lists(st.text("ab", min_size=1, max_size=20), max_size=200))
def test_equal_words_share_a_number_whatever_their_length(words):
    tokens = Tokens(Path("text"), Syntax(), bytearray(" ".join(words).encode()))
    assert tokens.words.tolist() == list(dict.fromkeys(words))
    assert tokens.words[tokens.word].tolist() == words
