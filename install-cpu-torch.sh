#!/usr/bin/env bash
# Usage: install-cpu-torch.sh PYTHON. On Linux, plain `torch` would bring several GB of CUDA libraries.
set -euo pipefail

if [ "$(uname)" = Linux ]; then
    install=("$1" -m pip install --quiet 'torch==2.13.0+cpu')
    # Pip's own sources first, then PyTorch's.
    "${install[@]}" 2>/dev/null || "${install[@]}" --index-url https://download.pytorch.org/whl/cpu
fi
