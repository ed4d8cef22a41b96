"""What a run is expected to cost. Plans rest on this, not on a clock, so they come out alike on every machine."""

from placer_plugin.training.rollouts import Example

PLANNED_CORES = 2
_OVERHEAD_CELLS = 800  # What Python adds to a run is worth this many.
# seconds for each cell, on one core
_PER_LOOP = 2.3e-6
_FINISHING = 10e-6
_FEATURES = 8e-6
# what these add, as shares
_ROUTING = 0.5
_TIMING = 0.6


def run_seconds(example: Example, loops: float) -> float:
    steering = 1 + _ROUTING * example.is_steered + _TIMING * (example.timer is not None)
    return (example.movable + _OVERHEAD_CELLS) * (_PER_LOOP * loops + _FINISHING) * steering


def fresh_run_seconds(example: Example, loops: float) -> float:
    """With a hierarchy of its own."""
    return run_seconds(example, loops) + example.movable * _FEATURES
