import math

from placer_plugin.looped.depth import DepthRule, best_depth


def test_the_best_depth_is_the_shallowest_of_the_cheapest_and_never_a_diverged_one():
    assert best_depth({9: 1.0, 2: math.nan, 5: 1.0, 3: 2.0}) == 5


def test_depth_is_held_below_interpolated_between_and_extended_beyond_the_sizes():
    rule = DepthRule((100, 10_000), (10, 40), 0.5)
    assert [rule.at(size) for size in (1, 100, 1000, 10_000, 40_000)] == [10, 10, 20, 40, 80]
