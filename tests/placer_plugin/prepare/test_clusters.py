import numpy as np

from netlist_io.design import NONE
from placer_plugin.legalize.macro_nets import length_at, macro_nets, put
from placer_plugin.prepare.clusters import clustered
from placer_plugin.prepare.followers import leaders
from placer_plugin.scoring import weighted_length
from placer_plugin.scoring.wirelength import net_lengths
from tests.designs import grid, make_design, random_floorplan


def with_pins_anywhere(seed):
    design, xy = random_floorplan(seed, 0.5)
    design.pin_offset[:] = np.random.default_rng(seed).normal(size=design.pin_offset.shape)
    return design, design.placed(xy)


def test_clusters_have_the_wire_of_their_cells_heaped_on_them():
    design, xy = random_floorplan(1, 0.5)
    centres = design.centres(design.placed(xy))
    small = clustered(design, centres, 20, design.macro, np.full(design.cells, NONE))
    assert 10 < small.is_cluster.sum() < 30
    assert small.nets < design.nets
    assert np.isclose(small.size.prod(1).sum(), design.size.prod(1).sum())
    gathered = small.gather(centres)
    heaped = design.placed(small.centres(gathered)[small.body] - design.size / 2)
    assert np.isclose(weighted_length(small, gathered), weighted_length(design, heaped))


def test_buffers_and_a_multiplexer_follow_their_blocks_but_logic_does_not():
    # Blocks 0 and 1 feed the multiplexer 2, which feeds 3 through the buffer 4. Cell 3 has two more nets.
    nets = [(0, 2), (1, 2), (2, 4), (4, 3), (3, 5), (6, 3), (5, 6)]
    design = make_design([(3, 3)] * 2 + [(1, 1)] * 5, grid(9, 9), nets)
    design.pin_drives[::2] = True
    assert (leaders(design, design.macro) != NONE).nonzero()[0].tolist() == [2, 4]


def test_the_nets_of_a_macro_are_priced_as_in_the_whole_design():
    design, placement = with_pins_anywhere(2)
    cells = np.flatnonzero(~design.fixed)[:9]
    nets = macro_nets(design, placement, cells)
    for k, cell in enumerate(cells):
        placement.xy[cell] += 3
        placement.orientation[cell] = k % 8
        put(nets, k, *design.centres(placement)[cell], k % 8)
        own = np.unique(design.pin_net[design.pin_cell == cell])
        assert np.isclose(length_at(nets, k), net_lengths(design, placement)[own].sum())
