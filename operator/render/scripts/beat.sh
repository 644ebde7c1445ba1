#!/usr/bin/env bash
# beat.sh metricbeat|filebeat
# Runs a Beat once its config exists, and again whenever that changes, since a Beat does not reload its output.
set -u
beat=$1 mount=/mnt/elastic-internal/monitoring child=
trap 'kill $child 2>/dev/null; wait; exit 0' TERM

state() { cat "$mount/$beat".* 2>/dev/null | sha256sum; }
pause() {
    sleep 5 &
    wait $!
}

while true; do
    seen=$(state)
    if [[ -s $mount/$beat.yml ]]; then
        "$beat" -e --strict.perms=false -c "$mount/$beat.yml" --path.data /tmp/beat --path.logs /tmp/beat &
        child=$!
    else
        echo "waiting for the receiving cluster: see the resource's status.monitoringAssociationStatus"
    fi
    # A Beat that fails is started again from here, because a container that ends would make the engine's pod unready.
    while pause && [[ $(state) == "$seen" ]] && { [[ -z $child ]] || kill -0 "$child" 2>/dev/null; }; do :; done
    [[ -z $child ]] || { kill "$child" 2>/dev/null; wait "$child"; }
    child=
done
