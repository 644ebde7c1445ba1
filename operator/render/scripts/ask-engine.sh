#!/usr/bin/env bash
# Defines `ask_engine PATH [CURL_OPTION...]`, which sends a request to the engine in this pod.

ask_engine() {
    local host=127.0.0.1 options='' password
    [[ ${POD_IP:-} == *:* ]] && host='[::1]'

    # The password reaches curl on its standard input, because any process can read a command line.
    if [[ -n ${PROBE_USERNAME:-} && -r ${PROBE_PASSWORD_PATH:-} ]]; then
        IFS= read -r -d '' password <"$PROBE_PASSWORD_PATH"
        password=${password//\\/\\\\}
        password=${password//\"/\\\"}
        options="user = \"$PROBE_USERNAME:${password//$'\n'/\\n}\""
    fi
    if [[ -n ${PROBE_CERTIFICATE_PATH:-} ]]; then
        set -- "$@" --cert "$PROBE_CERTIFICATE_PATH/tls.crt" --key "$PROBE_CERTIFICATE_PATH/tls.key"
    fi

    # The certificate does not name the loopback address, and the request never leaves the pod.
    printf '%s\n' "$options" | curl --disable --config - --silent --show-error --fail --globoff --insecure \
        --noproxy '*' "${@:2}" "${READINESS_PROBE_PROTOCOL:-https}://$host:9200$1"
}
