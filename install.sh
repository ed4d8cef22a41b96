#!/usr/bin/env bash
# Install this checkout into .venv, without CUDA, and place a generated example.
set -euo pipefail
cd "$(dirname "$0")"

"${PYTHON:-python3}" -m venv .venv
./install-cpu-torch.sh .venv/bin/python
.venv/bin/python -m pip install --quiet --editable ".[${EXTRAS:-dev}]"

design=$(.venv/bin/placer-plugin generate --cells 5000 --macros 8 --out example)
.venv/bin/placer-plugin place "$design" --out example/placed.pl --plot example/placed.png
