#!/usr/bin/env bash
# Install this checkout into .venv, without CUDA, and place a generated example.
set -euo pipefail
cd "$(dirname "$0")"

"${PYTHON:-python3}" -m venv .venv
pip=(.venv/bin/python -m pip install --quiet)
if [ "$(uname)" = Linux ]; then
    # On Linux, plain `torch` brings several GB of CUDA libraries. Try pip's own sources first, then PyTorch's.
    torch='torch==2.13.0+cpu'
    "${pip[@]}" "$torch" 2>/dev/null || "${pip[@]}" "$torch" --index-url https://download.pytorch.org/whl/cpu
fi
"${pip[@]}" --editable ".[${EXTRAS:-dev}]"

design=$(.venv/bin/placer-plugin generate --cells 5000 --macros 8 --out example)
.venv/bin/placer-plugin place "$design" --out example/placed.pl --plot example/placed.png
