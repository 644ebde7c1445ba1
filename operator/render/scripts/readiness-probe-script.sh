#!/usr/bin/env bash
# Succeeds if the engine in this pod knows an elected master.
set -uo pipefail
# shellcheck source=ask-engine.sh
source "${BASH_SOURCE[0]%/*}/ask-engine.sh"

reply=$(ask_engine '/_cluster/state/master_node?local=true' --max-time "${READINESS_PROBE_TIMEOUT:-3}") || exit 1
if [[ $reply != *'"master_node":"'* ]]; then
    echo "this node knows no master" >&2
    exit 1
fi
