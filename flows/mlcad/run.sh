#!/usr/bin/env bash
# Adapt to a family of MLCAD designs, place each of them, and export them for Vivado.
# Usage: run.sh FAMILY_FOLDER [OPTION OF adapt]...
set -euo pipefail
family=${1:?name the folder that holds one folder for each design}
shift

placer-plugin adapt --designs "$family" "$@"

designs=()
for folder in "$family"/*/; do
    if compgen -G "$(printf %q "$folder")*.nets*" >/dev/null; then designs+=("$folder"); fi
done
placer-plugin place --stage "${STAGE:-macros}" --out tcl -- "${designs[@]}"
