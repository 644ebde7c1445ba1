"""The recipes of docs/moving.md. A client writes throughout each, and every document is counted afterwards."""

import copy
import json
import os

import pytest
from chart_layout import IMAGE, NAME, Chart
from client import Client
from cluster import node_set
from commands import ROOT, run
from kube import condition, install_operator, is_serving, is_stopping, kubectl, uids, wait_for

pytestmark = pytest.mark.slow

MOVE_TO = "drover.operator/move-to"
MOVE_SECONDS = 900


def client_of(cluster, name):
    return Client(
        name,
        cluster.namespace,
        image=IMAGE,
        service=f"{cluster.name}-es-http.{cluster.namespace}.svc",
        password=cluster.engine.secret("elastic-user", "elastic"),
        ca=cluster.engine.secret("http-certs-public", "ca.crt"),
    )


def status_of(cluster):
    return cluster.resource().get("status", {})


def reason_of(cluster):
    return condition(cluster.resource(), "Ready").get("reason")


def has_moved(cluster):
    return status_of(cluster)["phase"] == "Moved" and not cluster.pods() and not cluster.claims()


def assert_join_can_be_removed(cluster):
    before = cluster.processes()
    del cluster.spec["join"]
    cluster.converge()
    assert cluster.processes() == before


def test_a_move_is_taken_back_halfway(cluster, second_cluster):
    source, target = cluster, second_cluster
    source.spec["updateStrategy"] = {"changeBudget": {"maxSurge": 1, "maxUnavailable": 0}}
    source.start_with_documents()
    before = source.engine.lasting_state()
    client = client_of(source, "orders")

    target.spec = copy.deepcopy(source.spec) | {"join": {"clusterRef": {"name": "herd", "namespace": source.namespace}}}
    target.apply()
    target.says(f"{MOVE_TO}={target.namespace}/herd")
    source.annotations[MOVE_TO] = f"{target.namespace}/herd"
    assert set(source.plan()["pods"]["removed"]) == source.pod_names("main", 3)
    source.apply()
    wait_for("a first old pod and its claim to go", lambda: len(source.claims()) < 3, MOVE_SECONDS)
    assert target.status()["move"]["from"] == f"{source.namespace}/herd"

    del source.annotations[MOVE_TO]
    source.apply()
    wait_for("the move to be taken back", lambda: source.is_done() and has_moved(target), MOVE_SECONDS)
    assert set(uids(source.pods())) == source.pod_names("main", 3)
    target.delete()
    client.stop(source.engine)
    source.engine.assert_every_document_is_there()
    assert source.engine.lasting_state() == before


def test_a_helm_charts_cluster_is_taken_over(cluster):
    chart = Chart(cluster.namespace, 3)
    login = {"image": IMAGE, "password": chart.password}
    old_client = Client("before", cluster.namespace, service=chart.service, ca=chart.ca, **login)
    files = {"ca.crt": chart.ca, "tls.crt": chart.cert, "tls.key": chart.key}
    cluster.put_secret("old-cluster", password=chart.password, **files)
    group = node_set("main", 3)
    cluster.spec.update(nodeSets=[group], join={"seeds": [chart.seed], "secretName": "old-cluster"})
    cluster.apply()
    cluster.says("cluster.name: must be the same as in the cluster that this resource joins, where it is elasticsearch")
    assert not cluster.pods()

    group["config"]["cluster.name"] = "elasticsearch"
    cluster.apply()
    wait_for("all outside nodes to be emptied", lambda: reason_of(cluster) == "ReadyToShutDown", MOVE_SECONDS)
    assert set(status_of(cluster)["move"]["mayShutDown"]) == {f"{NAME}-{ordinal}" for ordinal in range(3)}
    assert len(chart.pods()) == 3
    new_client = client_of(cluster, "after")
    assert cluster.engine.secret("elastic-user", "elastic") == chart.password
    old_client.stop(cluster.engine)

    chart.uninstall()
    kubectl("-n", cluster.namespace, "delete", "persistentvolumeclaims", *(f"{NAME}-{NAME}-{n}" for n in range(3)))

    def has_ended():
        cluster.refresh_volumes()
        return cluster.is_done()

    wait_for("the move to end", has_ended, MOVE_SECONDS)
    kubectl("-n", cluster.namespace, "delete", "secret", "old-cluster")
    assert_join_can_be_removed(cluster)
    new_client.stop(cluster.engine)
    cluster.engine.assert_every_document_is_there()
    state = cluster.engine.lasting_state()
    assert (state["voting exclusions"], state["settings"]) == ([], {"persistent": {}, "transient": {}})


@pytest.fixture
def own_operators(cluster, second_cluster, tmp_path):
    """Each namespace gets a Drover whose Roles are for that namespace alone."""
    kubectl("delete", "-f", ROOT / "deploy/operator.yaml")
    base = os.path.relpath(ROOT / "deploy/namespaced", tmp_path)
    for each in (cluster, second_cluster):
        (tmp_path / "kustomization.yaml").write_text(json.dumps({"namespace": each.namespace, "resources": [base]}))
        kubectl("apply", "--server-side", "-k", tmp_path)
    for one, other in ((cluster, second_cluster), (second_cluster, cluster)):
        account = f"system:serviceaccount:{one.namespace}:drover"
        run("kubectl", "auth", "can-i", "get", "elasticsearches", "-n", other.namespace, "--as", account, exits=(1,))
    yield
    for each in (cluster, second_cluster):
        kubectl("-n", each.namespace, "delete", "deployment", "drover")
    install_operator("-f", ROOT / "deploy/drover.yaml")


@pytest.mark.alone
@pytest.mark.usefixtures("own_operators")
def test_a_cluster_moves_between_two_operators_and_keeps_its_ordinals(cluster, second_cluster):
    source, target = cluster, second_cluster
    source.start_with_documents()
    before = source.engine.lasting_state()
    old_client = client_of(source, "before")

    secret = source.engine.secret
    target.put_secret("transport-ca", **{key: secret("transport-ca-internal", key) for key in ("tls.crt", "tls.key")})
    login = {"password": secret("elastic-user", "elastic"), "ca.crt": secret("http-certs-public", "ca.crt")}
    target.put_secret("old-cluster", **login)
    seeds = [f"herd-es-discovery.{source.namespace}.svc"]
    target.spec = copy.deepcopy(source.spec) | {
        "join": {"seeds": seeds, "secretName": "old-cluster", "keepOrdinals": True},
        "transport": {"tls": {"certificate": {"secretName": "transport-ca"}}},
    }
    source.annotations[MOVE_TO] = "external"
    source.apply()
    source.says("is moving to")
    target.apply()

    def shrinks_to(count):
        theirs = set(uids(target.pods()))  # The target's pods are read first, because the source's only ever go.
        # The target sees only the engine, which an old node leaves a moment before its pod has gone.
        ours = set(uids(pod for pod in source.pods() if not is_stopping(pod)))
        assert not ours & theirs, "an ordinal exists twice"
        return len(ours) <= count and theirs

    assert wait_for("the first new pod", lambda: shrinks_to(2), MOVE_SECONDS) == {"herd-es-main-2"}
    wait_for("that pod to serve", lambda: any(map(is_serving, target.pods())))
    new_client = client_of(target, "after")
    old_client.stop(target.engine)
    wait_for("the move to end", lambda: shrinks_to(0) and target.is_done() and has_moved(source), MOVE_SECONDS)

    source.delete()
    assert_join_can_be_removed(target)
    new_client.stop(target.engine)
    target.engine.documents |= source.engine.documents
    target.engine.assert_every_document_is_there()
    assert target.engine.lasting_state() == before
