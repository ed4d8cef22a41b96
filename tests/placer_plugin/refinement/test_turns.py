import numpy as np
from numba import njit

from placer_plugin.refinement import turns
from placer_plugin.refinement.rounds import Round

CELLS, THINGS = 40, 150


@njit(_nrt=False)  # as a worker kernel
def hold_bids(space, round_, wanted, order, tickets, won):
    bids = turns.fresh_bids(space, 0)
    for turn in range(3):
        for cell in order:
            tickets[turn, cell] = turns.draw(round_, 0, turn, 3, cell)[0]
            bids.plan[cell] = 1
            for thing in wanted[turn, cell]:
                turns.bid(turns.Bidder(bids, tickets[turn, cell]), bids.nets, thing)
        for cell in order:
            won[turn, cell] = turns.has_won(bids, turn, cell)


def test_in_any_order_the_winners_are_those_with_the_best_ticket_for_all_they_want():
    random = np.random.default_rng(0)
    wanted = random.integers(THINGS, size=(3, CELLS, 4))
    space = turns.room_for_bids(1, CELLS, THINGS, 0, 0, lambda dtype, n: np.zeros((1, n), dtype))
    round_ = Round(0, 0, 0, 0, 0, np.array([5]), np.ones(1, "f"), np.ones(1024, "f"), 0)
    for _ in range(3):
        tickets, won = np.zeros((2, 3, CELLS), np.int64)
        hold_bids(space, round_, wanted, random.permutation(CELLS), tickets, won)
        meet = (wanted[:, :, None, :, None] == wanted[:, None, :, None, :]).any((3, 4))
        assert (won == ~(meet & (tickets[:, None, :] > tickets[:, :, None])).any(2)).all()
        assert 0 < won.mean() < 1
