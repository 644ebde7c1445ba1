# shellcheck shell=bash
# What the scripts in this folder share. They work from the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/drover # mk/lint.mk names it too
export VENV=$CACHE/venv
DEPLOY_TOOLS=$CACHE/deploy-tools
PATH=$DEPLOY_TOOLS/bin:$CACHE/bin:$PATH

say() { echo "==> $*" >&2; }
die() { echo "${0##*/}: $*" >&2; exit 1; }
have() { command -v "$1" >/dev/null; }
