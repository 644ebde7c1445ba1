#!/usr/bin/env bash
# prepare-fs.sh [ENGINE_HOME [JVM_PROPERTY_PREFIX]]
# Fills the pod's writable directories from the image. It runs again over its own output when a host reboots.
set -euo pipefail
shopt -s dotglob nullglob
trap 'exit 143' TERM # as process 1 it would ignore the signal

home=${1:-/usr/share/elasticsearch}
prefix=${2:-es}
mounts=/mnt/elastic-internal
config=$mounts/elasticsearch-config-local

for name in config bin plugins; do
  target=$mounts/elasticsearch-$name-local
  files=("$home/$name"/*)
  if [[ -d $target && ${#files[@]} -gt 0 ]]; then
    cp -R --remove-destination "${files[@]}" "$target"
    # Images ship read-only directories, which a second run could not refill.
    chmod -R u+w "${files[@]/#"$home/$name"/$target}" 2>/dev/null || true
  fi
done

# Links, so that the engine sees a changed user file without a restart.
for file in "$mounts"/elasticsearch-config/*.yml "$mounts"/xpack-file-realm/[!.]*; do
  ln -sf "$file" "$config"
done

# Masters are found through DNS, and by default the engine remembers an answer for 60 s and a failure for 10 s.
printf '\n-D%s.networkaddress.cache.ttl=2\n-D%s.networkaddress.cache.negative.ttl=1\n' "$prefix" "$prefix" \
  >>"$config/jvm.options"

if [[ -f $mounts/scripts/opensearch-roles.sh ]]; then
  bash "$mounts/scripts/opensearch-roles.sh" "$home" "$config"
fi

# Older images start as root and run the engine as user 1000.
if ((EUID == 0)); then
  chown -hR 1000:0 "$mounts"/elasticsearch-*-local || echo "cannot give the copied files to user 1000" >&2
  for directory in "$home/data" "$home/logs" "$mounts"/log[s]; do # the last is there only with some path.logs
    chown 1000 "$directory" || echo "cannot give $directory to user 1000" >&2
  done
fi

annotations=$mounts/downward-api/annotations
IFS=, read -ra keys < <(sed -n 's|^drover.operator/node-labels="\(.*\)"$|\1|p' "$annotations"; echo)
for key in ${keys[@]+"${keys[@]}"}; do # bash 4.2 takes an empty array for unset
  echo "waiting for Drover to copy the label $key from this pod's Node"
  until [[ $'\n'$(<"$annotations") == *$'\n'"$key="* ]]; do sleep 0.2; done
done

# shellcheck source=suspend.sh
source "$mounts/scripts/suspend.sh"
