"""Dead hosts, and what else about storage only real Kubernetes can show."""

import contextlib
import json
import subprocess

import pytest
from cluster import node_set, with_storage
from commands import drover
from kube import condition, kubectl, objects, uids, wait_for


def start_three(cluster, storage_class, **fields):
    """One pod on each host, which Kubernetes gives up soon after its host."""
    group = with_storage(node_set("main", 3), storage_class)
    unreachable = {"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute"}
    group["podTemplate"]["spec"] |= {
        "tolerations": [unreachable | {"tolerationSeconds": 1}],
        "terminationGracePeriodSeconds": 10,
    }
    cluster.start(group, **fields)
    cluster.engine.fill("replicated", shards=3, replicas=1)
    cluster.engine.wait_for_green()


def takes_pods(host):
    node = json.loads(kubectl("get", "node", host, "-o", "json"))
    return condition(node, "Ready").get("status") == "True" and not node["spec"].get("taints")


@contextlib.contextmanager
def powered_off_host(lab, cluster):
    """Yields a host and its one pod. The operator, and all else that the tests need, runs on another."""
    needed = {
        pod["spec"]["nodeName"] for namespace in ("drover-system", "kube-system") for pod in objects(namespace, "pods")
    }
    hosts = [pod["spec"]["nodeName"] for pod in cluster.pods()]
    host = next(each for each in reversed(hosts) if each not in needed and hosts.count(each) == 1)
    pod = cluster.pods()[hosts.index(host)]["metadata"]["name"]
    number = host.rpartition("-")[2]
    subprocess.run([lab, "kill-node", number], check=True)
    try:
        wait_for(
            "the status to name the pod",
            lambda: f"{pod} is stuck terminating on Node {host}" in cluster.message(),
            seconds=180,
        )
        yield host, pod
    finally:
        kubectl("delete", "node", host, "--ignore-not-found")
        subprocess.run([lab, "start-node", number], check=True)
        wait_for("the host to return", lambda: takes_pods(host), seconds=120)


def assert_recovers(cluster, state):
    cluster.converge()
    cluster.engine.wait_for_green()
    assert cluster.engine.lasting_state() == state
    cluster.engine.assert_every_document_is_there()


@pytest.mark.alone
@pytest.mark.slow
def test_a_pod_on_a_dead_host_follows_its_volume(lab, cluster):
    start_three(cluster, "standard")
    claims, state = uids(cluster.claims()), cluster.engine.lasting_state()
    with powered_off_host(lab, cluster) as (host, _):
        kubectl("taint", "node", host, "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute")
        assert_recovers(cluster, state)
        assert uids(cluster.claims()) == claims


@pytest.mark.alone
@pytest.mark.slow
def test_a_pod_on_a_dead_host_with_a_local_volume_is_rebuilt(lab, cluster):
    start_three(cluster, "local", recovery={"lostNodeTimeout": "20s"})
    claims, state = uids(cluster.claims()), cluster.engine.lasting_state()
    with powered_off_host(lab, cluster) as (host, pod):
        kubectl("delete", "node", host)
        assert_recovers(cluster, state)
        changed = {name for name, uid in uids(cluster.claims()).items() if claims[name] != uid}
        assert changed == {f"elasticsearch-data-{pod}"}


def test_a_class_that_cannot_grow_gets_a_successor_whose_claims_are_kept(lab, cluster):
    cluster.name = "h" * 36  # the longest, with the longest group's name that it leaves room for
    cluster.start(with_storage(node_set("m" * 11, 1), "fixed"))
    cluster.engine.fill("unreplicated", shards=2, replicas=0)
    first, state = uids(cluster.claims()), cluster.engine.lasting_state()

    with_storage(cluster.spec["nodeSets"][0], "fixed", "2Gi")
    assert_recovers(cluster, state)
    claims = uids(cluster.claims())
    assert [claim["status"]["capacity"]["storage"] for claim in cluster.claims()] == ["2Gi"]
    assert not set(claims) & set(first)

    cluster.delete()

    def bucket():
        return int(cluster.claims()[0]["metadata"]["labels"]["drover.operator/bucket"])

    right = bucket()  # a claim that is restored into another namespace has a wrong one
    wrong = {"drover.operator/bucket": str(right ^ 1)}
    cluster.put_secret("copy", {"elasticsearch.k8s.elastic.co/cluster-name": cluster.name, **wrong})
    kubectl("-n", cluster.namespace, "label", "pvc", "--all", "--overwrite", f"drover.operator/bucket={right ^ 1}")
    wait_for("the claim's bucket to be fixed", lambda: bucket() == right, seconds=30)
    assert wrong.items() <= cluster.get("secret/copy")["metadata"]["labels"].items()
    kubectl("-n", cluster.namespace, "delete", "secret", "copy")
    assert_recovers(cluster, state)
    assert uids(cluster.claims()) == claims


@pytest.mark.slow
def test_a_lost_cluster_starts_again_when_asked_and_its_data_node_is_replaced(cluster):
    master, data = node_set("master", 2), node_set("data", 1)
    master["config"]["node.roles"], data["config"]["node.roles"] = ["master"], ["data"]
    for group in master, data:  # an engine that has never known a master does not stop before it is killed
        group["podTemplate"]["spec"]["terminationGracePeriodSeconds"] = 10
    cluster.start(master, data)
    old = cluster.resource()["status"]["journal"]["clusterUUID"]

    here = ("-n", cluster.namespace)
    masters = cluster.pod_names("master", 2)
    kubectl(*here, "delete", "--wait=false", "pvc", *(f"elasticsearch-data-{pod}" for pod in masters))
    kubectl(*here, "delete", "--wait=false", "pod", *masters)
    cluster.says(f"rebootstrap={old}")
    cluster.annotations["drover.operator/rebootstrap"] = old
    cluster.apply()
    wait_for(
        "the old data to be in the way", lambda: "`drover replace herd-es-data-0`" in cluster.message(), seconds=180
    )

    assert "not found" in drover("replace", "herd-es-data-7", *here, exits=(1,)).stderr
    drover("replace", "herd-es-data-0", *here)
    cluster.converge()
    assert cluster.resource()["status"]["journal"]["clusterUUID"] != old
