import pytest
from hypothesis import settings

from placer_plugin.generators import AsicSpec, generate_asic
from tests.designs import TINY

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def tiny(tmp_path):
    """Writes the tiny design, with any file's text replaced, and returns its .aux."""

    def write(**replaced):
        folder = tmp_path / "tiny"
        folder.mkdir(exist_ok=True)
        for kind, text in (TINY | replaced).items():
            (folder / f"tiny.{kind}").write_bytes(text if isinstance(text, bytes) else text.encode())
        return folder / "tiny.aux"

    return write


@pytest.fixture(scope="session")
def mixed():
    """Standard cells, movable macros and pads, with a legal placement."""
    return generate_asic(AsicSpec(cells=600, macros=4, planted=True, seed=3))
