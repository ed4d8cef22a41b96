import pytest

from placer_plugin.options import EFFORTS
from placer_plugin.pipeline.starts import starts_for
from tests.designs import grid, make_design


@pytest.mark.parametrize(
    ("cells", "macros", "expected"), [(50, 0, [1, 1, 6]), (50, 5, [1, 2, 16]), (100_000, 5000, [1, 1, 2])]
)
def test_starts_go_to_small_designs_with_macros(cells, macros, expected):
    design = make_design([(1, 1)] * cells + [(2, 2)] * macros, grid(400, 400), [])
    assert [starts_for(design, effort) for effort in EFFORTS] == expected
