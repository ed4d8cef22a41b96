import numpy as np

from netlist_io.columns import numbers


def test_numbers_are_short_exact_and_have_no_exponent():
    assert numbers(np.array([3.0, -0.0, 0.1, -2e-7])).tolist() == ["3", "0", "0.1", "-0.0000002"]
