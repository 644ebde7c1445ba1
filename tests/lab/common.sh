# shellcheck shell=bash
# Settings and helpers that the lab's scripts share.
set -euo pipefail

LAB_HOME=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
LAB_NAME=${LAB_NAME:-lab}
LAB_CACHE=${LAB_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/es-lab}
LAB_STATE=${LAB_STATE:-${TMPDIR:-/var/tmp}/es-$LAB_NAME}
KUBERNETES_VERSION=${KUBERNETES_VERSION:-1.34.3}
LAB_TOOLS=$LAB_CACHE/tools-$KUBERNETES_VERSION

export PATH=$LAB_TOOLS/bin:$PATH
export LAB_HOME LAB_NAME LAB_CACHE LAB_STATE KUBECONFIG=$LAB_STATE/admin.kubeconfig

say() { echo "lab: $*" >&2; }
die() { say "$*"; exit 1; }

# conda_env DIR PACKAGE...: installs the packages once.
conda_env() {
  local dir=$1; shift
  [ ! -d "$dir/conda-meta" ] || return 0
  need_micromamba
  micromamba create -y -q -p "$dir" -c conda-forge "$@" >&2
}

# until_ok SECONDS COMMAND...: retries the command until it succeeds.
until_ok() {
  local deadline=$((SECONDS + $1)); shift
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || die "timed out waiting for: $* (logs are in $LAB_STATE/log)"
    sleep 0.5
  done
}

# debian_packages PACKAGE...: installs those that are missing, and never removes another to make room.
debian_packages() {
  local package missing=()
  command -v apt-get >/dev/null || die "needs Debian or a derivative, with apt-get"
  for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "installing ${missing[*]}"
  apt-get update -qq >&2
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-remove "${missing[@]}" >/dev/null
}

need_root() { [ "$(id -u)" = 0 ] || die "needs root"; }
need_micromamba() { command -v micromamba >/dev/null || die "needs micromamba on PATH, to install Kubernetes and Java"; }

check_prerequisites() {
  need_root
  [ -d "$LAB_TOOLS/conda-meta" ] || need_micromamba
}

install_tools() {
  check_prerequisites
  debian_packages containerd runc containernetworking-plugins iproute2 iptables nftables conntrack \
    busybox-static debootstrap jq openssl unzip procps python3 gcc libc6-dev
  conda_env "$LAB_TOOLS" kubernetes-{server,node,client}="$KUBERNETES_VERSION" etcd coredns
}
