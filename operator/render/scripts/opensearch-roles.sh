#!/usr/bin/env bash
# opensearch-roles.sh ENGINE_HOME CONFIG_COPY
# Gives a new OpenSearch cluster the image's predefined roles as well as Drover's.
# In the engine's container, Drover's Secret hides the directory that has them. So the security plugin is pointed at
# another directory, which has both sets of roles, and links to the Secret's other files.
set -euo pipefail

home=$1 config=$2
hidden=$home/config/opensearch-security
[[ -d $hidden ]] || hidden=$home/plugins/opensearch-security/securityconfig
grep -qs '^_meta:' "$hidden/roles.yml" || exit 0

joined=$config/drover-security
mkdir -p "$joined"
# The plugin takes a link to an optional file that is missing for no file.
for name in action_groups allowlist audit config internal_users nodes_dn roles_mapping tenants whitelist; do
  ln -sf "$hidden/$name.yml" "$joined/$name.yml"
done
# A role in spec.auth could not replace a reserved one of the same name.
{
  sed 's/^\( *reserved:\) *true *$/\1 false/' "$hidden/roles.yml"
  echo
  cat "${BASH_SOURCE[0]%/*}/opensearch-roles"
} >"$joined/roles.yml"
printf '\n-Dsecurity.default_init.dir=%s\n' "$home/config/drover-security" >>"$config/jvm.options"
