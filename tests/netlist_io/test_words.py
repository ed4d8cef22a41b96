from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from netlist_io.tokens import Syntax, Tokens


@given(st.lists(st.text("ab", min_size=1, max_size=20), max_size=200))
def test_equal_words_share_a_number_whatever_their_length(words):
    tokens = Tokens(Path("text"), Syntax(), bytearray(" ".join(words).encode()))
    assert tokens.words.tolist() == list(dict.fromkeys(words))
    assert tokens.words[tokens.word].tolist() == words


@given(*[st.lists(st.text("aé", min_size=1, max_size=6), max_size=50)] * 2)
def test_an_array_of_names_serves_as_a_mapping_does(words, names):
    tokens, every = Tokens(Path("text"), Syntax(), bytearray(" ".join(words).encode())), np.arange(len(words))
    index = {name: k for k, name in enumerate(names)}
    assert tokens.look_up(every, np.array(names, object)).tolist() == tokens.look_up(every, index).tolist()
