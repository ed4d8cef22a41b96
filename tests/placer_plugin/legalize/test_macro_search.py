import numpy as np

from netlist_io.geometry import overlapping_others
from placer_plugin.legalize.macro_search import rearranged
from tests.designs import grid, make_design


def test_large_macros_pass_each_other_to_reach_their_pads_and_keep_off_the_logic():
    sizes = [(12, 12), (10, 14), (0, 0), (0, 0), *[(1, 1)] * 400]
    design = make_design(sizes, grid(60, 60), [(0, 2), (1, 3)], {2: (60, 30), 3: (0, 30)})
    heap = 20.0 + np.argwhere(np.ones((20, 20)))
    xy = np.vstack([(4, 24), (46, 23), (60, 30), (0, 30), heap])
    found = rearranged(design, xy, xy, np.arange(2))
    assert abs(found[:2] - [(48, 24), (0, 23)]).max() < 2
    assert not len(overlapping_others(design.boxes(design.placed(found)))[0])
