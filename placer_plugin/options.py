"""The options of a placement, with their defaults and limits. The command and the API both use these."""

from dataclasses import dataclass
from numbers import Integral
from pathlib import Path

STAGES = ("global", "legal", "detailed")
DEVICES = ("auto", "cpu", "cuda")
MOST_LOOPS = 10_000


@dataclass(frozen=True)
class Options:
    stage: str = "detailed"
    density: float = 1.0
    loops: int | None = None
    model: Path | str | None = None
    device: str = "auto"
    threads: int | None = None
    seed: int = 0

    def problem(self) -> str | None:
        """What is wrong with these options, if anything."""
        if self.stage not in STAGES:
            return f"stage is {self.stage!r}; choose one of {', '.join(STAGES)}"
        if self.device not in DEVICES:
            return f"device is {self.device!r}; choose one of {', '.join(DEVICES)}"
        if self.device == "cuda":
            return "this version places on the CPU only; use device cpu or auto"
        if not 0 < self.density <= 1:
            return f"density is {self.density}; choose a value above 0 and at most 1"
        for name, low, high in (("loops", 1, MOST_LOOPS), ("threads", 1, 4096), ("seed", 0, 2**63)):
            value = getattr(self, name)
            if (value is not None or name == "seed") and not (
                isinstance(value, Integral) and low <= int(value) <= high
            ):
                return f"{name} is {value}; choose a whole number from {low} to {high}"
        return None
