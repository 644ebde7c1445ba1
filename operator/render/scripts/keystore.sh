#!/usr/bin/env bash
# keystore.sh fill|follow ENGINE_HOME TOOL
# Puts the mounted secure settings into the engine's keystore: once, or whenever they change.
set -uo pipefail
shopt -s nullglob
trap 'exit 0' TERM # as process 1 it would ignore the signal
# shellcheck source=ask-engine.sh
source "${BASH_SOURCE[0]%/*}/ask-engine.sh"

mode=$1 config=$2/config tool=$2/bin/$3 store=${3%-keystore}.keystore
settings=/mnt/elastic-internal/secure-settings
work=$config/.keystore-work  # on the keystore's own file system, so that the last step is a rename
filled=$config/.keystore-filled # the checksum and name of each setting that the keystore has from here

# Older tools would take the engine's heap size.
export ES_JAVA_OPTS='-Xms8m -Xmx64m' OPENSEARCH_JAVA_OPTS='-Xms8m -Xmx64m'
export ES_PATH_CONF=$work OPENSEARCH_PATH_CONF=$work

checksums() { (cd "$1" && for file in *; do sha256sum -- "$file"; done); }

add_all() {
    local file pairs=()
    for file in "$work"/settings/*; do pairs+=("${file##*/}" "$file"); done
    ((${#pairs[@]} > 0)) || return 0
    "$tool" add-file --force "${pairs[@]}" && return
    # Before 7.7 the tool takes one at a time.
    for file in "$work"/settings/*; do "$tool" add-file --force "${file##*/}" "$file" || return; done
}

# It edits a copy of what is there, so entries from an init container of the user's stay.
fill() {
    local file name
    rm -rf "$work" && mkdir -p "$work/settings" && touch "$filled" || return
    for file in "$settings"/*; do cp -L "$file" "$work/settings" || return; done
    if [[ -f $config/$store ]]; then cp "$config/$store" "$work"; else "$tool" create; fi || return
    while read -r _ name; do
        [[ -e $work/settings/$name ]] || "$tool" remove "$name" </dev/null
    done <"$filled"
    add_all && chmod 660 "$work/$store" && mv -f "$work/$store" "$config" || return
    checksums "$work/settings" >"$filled"
    rm -rf "$work"
}

reload() {
    local reply
    reply=$(ask_engine /_nodes/_local/reload_secure_settings --request POST --max-time 60) &&
        [[ $reply == *'"failed":0'* && $reply != *reload_exception* ]]
}

if [[ $mode == fill ]]; then
    fill
    exit
fi
# A change is not known to have been loaded before this container last ended.
unloaded=$config/.keystore-unloaded
while true; do
    if [[ $(checksums "$settings") != "$(<"$filled")" ]]; then
        touch "$unloaded"
        fill || echo "cannot update the keystore" >&2
    fi
    if [[ -e $unloaded ]]; then
        if reload; then rm -f "$unloaded" && echo "reloaded the secure settings"; else echo "the engine did not reload" >&2; fi
    fi
    sleep 5 &
    wait $!
done
