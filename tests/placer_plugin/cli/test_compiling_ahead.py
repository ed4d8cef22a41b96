import subprocess
from unittest import mock

import pytest
from numba.core import event

from placer_plugin.cli import compiling_ahead
from placer_plugin.features import hierarchy
from placer_plugin.refinement.tiles import anneal_tiles


@pytest.mark.parametrize(("threads", "helpers"), [(1, 0), (2, 1)])
def test_one_helper_starts_if_there_is_a_thread_for_it_and_ends_with_the_run(monkeypatch, threads, helpers):
    monkeypatch.setattr(subprocess, "Popen", start := mock.Mock())
    monkeypatch.setattr(compiling_ahead, "usable", lambda threads: threads)
    with compiling_ahead.compiling_ahead(threads):
        for kernel in (anneal_tiles, hierarchy._match, hierarchy._match):
            event.start_event("numba:compile", {"dispatcher": kernel})
            event.end_event("numba:compile", {"dispatcher": kernel})
    assert start.call_count == start.return_value.kill.call_count == helpers


def test_the_helpers_work_reaches_the_annealer():
    compiling_ahead._finish_a_small_design()
    assert anneal_tiles.signatures
