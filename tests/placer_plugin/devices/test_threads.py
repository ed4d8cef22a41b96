import os
import re
import subprocess
import sys

import pytest


@pytest.mark.parametrize(("given", "spins"), [({}, "3000"), ({"GOMP_SPINCOUNT": "7"}, "7")])
def test_every_copy_of_openmp_spins_briefly_unless_the_user_says_otherwise(given, spins):
    script = "from placer_plugin.devices.threads import limited_to\nwith limited_to(2): pass"
    environment = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    environment |= given | {"OMP_DISPLAY_ENV": "verbose"}
    said = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True)
    if not (counts := re.findall(r"GOMP_SPINCOUNT = '(\d+)'", said.stderr)):
        pytest.skip("needs GNU's OpenMP")
    assert set(counts) == {spins}
