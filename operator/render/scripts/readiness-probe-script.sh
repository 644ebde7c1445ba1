#!/usr/bin/env bash
# Succeeds if the engine in this pod knows an elected master.
set -uo pipefail

host=127.0.0.1
[[ ${POD_IP:-} == *:* ]] && host='[::1]'

# The password reaches curl on its standard input, because any process can read a command line.
options=
if [[ -n ${PROBE_USERNAME:-} && -r ${PROBE_PASSWORD_PATH:-} ]]; then
  IFS= read -r -d '' password <"$PROBE_PASSWORD_PATH"
  password=${password//\\/\\\\}
  password=${password//\"/\\\"}
  options="user = \"$PROBE_USERNAME:${password//$'\n'/\\n}\""
fi

# The certificate does not name the loopback address, and the request never leaves the pod.
reply=$(printf '%s\n' "$options" | curl --disable --config - --silent --show-error --fail --globoff --insecure \
  --noproxy '*' --max-time "${READINESS_PROBE_TIMEOUT:-3}" \
  "${READINESS_PROBE_PROTOCOL:-https}://$host:9200/_cluster/state/master_node?local=true") || exit 1

if [[ $reply != *'"master_node":"'* ]]; then
  echo "this node knows no master" >&2
  exit 1
fi
