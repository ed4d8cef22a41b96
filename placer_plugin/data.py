"""Where the models and the flows are: inside an installed package, and beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
DATA = _PACKAGE if (_PACKAGE / "models").is_dir() else _PACKAGE.parent
