"""Room for the legalizer within a wall of macros."""

import numpy as np

from placer_plugin.global_place.problem import Problem
from placer_plugin.global_place.steering import Request, Snapshot
from placer_plugin.legalize.macro_waves import LAST_PINNING

_SLACK = 1.08
_FRESH = 0.1  # A run whose progress starts above this has its macros pinned from the start.


class Slack:
    """Standard cells are larger until the macros are pinned.

    Macros close in on the logic until it is as overfull as a run may end. Legalization would then find no free site
    inside them, and throw cells across them.
    """

    def __init__(self, problem: Problem) -> None:
        exempt = problem.design.macro[problem.cells] | problem.design.constraints.shared_sites
        self._growth = np.where(exempt, 1, np.maximum(_SLACK / problem.inflation, 1))
        self._grown = False

    def __call__(self, now: Snapshot) -> Request | None:
        if not self._grown and now.progress < _FRESH:
            self._grown = True
            return Request(inflation=self._growth)
        if self._grown and now.progress > LAST_PINNING:
            self._grown = False
            return Request(inflation=np.ones_like(self._growth))
        return None
