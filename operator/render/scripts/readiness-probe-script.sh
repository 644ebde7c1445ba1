#!/usr/bin/env bash
# Succeeds if the engine in this pod knows an elected master.
set -uo pipefail
# shellcheck source=ask-engine.sh
source "${BASH_SOURCE[0]%/*}/ask-engine.sh"

was_ready=${TMPDIR:-/tmp}/drover-was-ready

reply=$(ask_engine '/_cluster/state/master_node?local=true' --max-time "${READINESS_PROBE_TIMEOUT:-3}" \
    --write-out ' %{http_code}')
answered=$?
if ((answered == 0)) && [[ $reply == *'"master_node":"'* ]]; then
    true >"$was_ready"
    exit 0
fi
# While the probe's password changes, the pod's copy and the engine's can differ. That says nothing about the node.
if [[ $reply == *' 401' && -e $was_ready ]]; then
    exit 0
fi
rm -f "$was_ready"
((answered != 0)) || echo "this node knows no master" >&2
exit 1
