import subprocess
import sys
from pathlib import Path

from tests.designs import TINY_HPWL

ROOT = Path(__file__).parents[2]


def test_a_peers_result_is_judged_on_the_original_design(tiny, tmp_path):
    idle = """idle=sh -c 'cp "$(dirname "$0")"/*.pl "$1"' {aux} {out}"""
    table = subprocess.run(
        [sys.executable, ROOT / "benchmarks/compare.py", tiny(), "--peer", idle, "--plot", tmp_path / "a.png"],
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    header, _, theirs, ours, *_ = (line.strip("| ").split(" | ") for line in table.splitlines())
    assert float(ours[header.index("HPWL")]) <= TINY_HPWL
    # The peer leaves every cell at the core's corner: n1 is 2 + 5, and n2 is 4.5 + 2.
    assert theirs[header.index("HPWL")] == "14 (illegal)"
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
