# shellcheck shell=bash
# A throwaway Kubernetes cluster with Drover in it: kind if a Docker engine answers, else the lab.
# DROVER_CLUSTER=kind or lab overrides the choice. Neither reads or changes the user's kubeconfig.
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

LAB=$PWD/tests/lab/lab
KIND_NAME=drover
KIND_KUBECONFIG=$CACHE/kind.kubeconfig
ENGINE_VERSION=8.19.21 # as in deploy/samples/ and tests/e2e/
PATH=$PATH:$CACHE/kind/bin

case ${DROVER_CLUSTER:-} in
  kind | lab) ;;
  "") if docker info >/dev/null 2>&1; then DROVER_CLUSTER=kind; else DROVER_CLUSTER=lab; fi ;;
  *) die "DROVER_CLUSTER must be kind or lab" ;;
esac

# by_backend LAB_FUNCTION KIND_FUNCTION ARG...
by_backend() {
  if [ "$DROVER_CLUSTER" = lab ]; then "$1" "${@:3}"; else "$2" "${@:3}"; fi
}

lab_check() { "$LAB" check || die "no Docker engine is in use, so the cluster is the lab (tests/lab/README.md)"; }
lab_is_up() { "$LAB" status; }
lab_up() { "$LAB" up 3; }
lab_down() { "$LAB" down; }
lab_run() { "$LAB" run env E2E_LAB="$LAB" "$@"; }

lab_load() {
  local engine version
  [ -n "$(lab_run kubectl get nodes -o name)" ] || die "the running lab has no node to use: run 'tests/lab/lab down'"
  for version in "$ENGINE_VERSION" ${OLDER_ENGINES:-}; do
    engine=$(tests/lab/image elasticsearch "$version")
    "$LAB" load "$engine"
  done
  for version in ${OPENSEARCH_ENGINES:-}; do
    engine=$(tests/lab/image opensearch "$version")
    "$LAB" load "$engine"
  done
  "$LAB" load "$1"
}

kind_check() {
  docker info >/dev/null 2>&1 || die "kind needs a running Docker engine"
  ! { have kind && have kubectl; } || return 0
  have micromamba || die "needs kind and kubectl on PATH, or micromamba to install them"
  say "Installing kind and kubectl into $CACHE/kind"
  micromamba create -y -q -p "$CACHE/kind" -c conda-forge kubernetes-kind kubernetes-client
}

kind_is_up() { have kind && grep -qx "$KIND_NAME" <<<"$(kind get clusters 2>/dev/null)"; }
kind_down() { kind delete cluster --quiet --name "$KIND_NAME" --kubeconfig "$KIND_KUBECONFIG"; }
kind_run() { KUBECONFIG=$KIND_KUBECONFIG "$@"; }

kind_up() {
  mkdir -p "$CACHE"
  kind create cluster --name "$KIND_NAME" --kubeconfig "$KIND_KUBECONFIG" --config tests/e2e/kind.yaml --wait 3m
}

# The node pulls the engine's image itself.
kind_load() {
  kind export kubeconfig --quiet --name "$KIND_NAME" --kubeconfig "$KIND_KUBECONFIG"
  kind load image-archive --name "$KIND_NAME" "$1"
}

cluster_is_up() { by_backend lab_is_up kind_is_up; }
cluster_down() { by_backend lab_down kind_down; }
cluster_run() { by_backend lab_run kind_run "$@"; }

cluster_check() {
  [ "$(uname -s)" = Linux ] || die "needs Linux, because the image holds the binary that is built here"
  by_backend lab_check kind_check
}

cluster_up() {
  say "Starting Kubernetes ($DROVER_CLUSTER)"
  by_backend lab_up kind_up
}

# cluster_install ARCHIVE: returns once a pod of that image is ready.
cluster_install() {
  local system=(kubectl --namespace drover-system)
  say "Loading images"
  by_backend lab_load kind_load "$1"
  [ -z "${LAST_RELEASE:-}" ] || by_backend lab_load kind_load "$LAST_RELEASE/build/drover-image.tar"
  say "Installing Drover"
  # Every build has the same tag, so a pod from an earlier install would go on running the old one.
  cluster_run "${system[@]}" delete pods --selector app.kubernetes.io/name=drover >/dev/null
  cluster_run kubectl apply --server-side --force-conflicts -f deploy/drover.yaml >/dev/null
  # kubectl fails at once if it looks for a condition before the CRD has any.
  cluster_run kubectl wait --for "jsonpath={.status.acceptedNames.kind}" -f deploy/crd.yaml >/dev/null
  cluster_run kubectl wait --for condition=Established --timeout 60s -f deploy/crd.yaml >/dev/null
  if ! cluster_run "${system[@]}" rollout status deployment/drover --timeout 180s >/dev/null; then
    cluster_run "${system[@]}" describe pods >&2
    cluster_run "${system[@]}" logs deployment/drover --tail 50 >&2 || true
    die "Drover did not become ready"
  fi
}
