"""Slips that the defaults must make harmless, and the commands that go with deleting a cluster or its credentials."""

import shlex

import pytest
from cluster import node_set, with_storage
from commands import drover, drover_json, run
from conftest import in_new_namespace
from kube import condition, kubeconfig_for, kubectl, objects, uids, wait_for

NODE_LABELS = "drover.operator/node-labels"


def never_scheduled(group):
    """For tests that need a group's objects, but no engine."""
    group["podTemplate"]["spec"]["nodeSelector"] = {"example.com/no-such-node": "true"}
    return group


def expect_refusal(cluster, words):
    cluster.apply()
    cluster.says(words)
    assert condition(cluster.resource(), "Ready")["reason"] == "Invalid"


def test_a_group_keeps_its_pods_when_its_count_is_left_out(cluster):
    cluster.spec["nodeSets"] = [never_scheduled(node_set(name, 1)) for name in ("main", "more")]
    cluster.apply()
    wait_for("the pods", lambda: len(cluster.pods()) == 2, seconds=60)
    before = uids(cluster.pods() + cluster.claims())
    del cluster.spec["nodeSets"][1]["count"]
    expect_refusal(cluster, "spec.nodeSets[1].count: is required")
    assert uids(cluster.pods() + cluster.claims()) == before


def test_no_group_starts_with_its_data_beside_its_claim_or_a_private_node_label(cluster):
    group = with_storage(node_set("main", 1), "standard")
    group["volumeClaimTemplates"][0]["metadata"]["name"] = "data"
    group["podTemplate"]["spec"]["containers"][0]["volumeMounts"] = [{"name": "data", "mountPath": "/data"}]
    cluster.spec["nodeSets"] = [group]
    expect_refusal(cluster, "Mount a claim at /usr/share/elasticsearch/data")

    cluster.spec["nodeSets"] = [node_set("main", 1)]
    cluster.annotations["eck.k8s.elastic.co/downward-node-labels"] = "kubernetes.io/arch"
    expect_refusal(cluster, "--exposed-node-labels")
    assert objects(cluster.namespace, "statefulsets") == []


def test_a_pod_is_not_given_a_private_node_label_for_asking(cluster):
    def ask_for(label):
        kubectl("-n", cluster.namespace, "annotate", "pods", "--all", "--overwrite", f"{NODE_LABELS}={label}")

    def annotations():
        return cluster.pods()[0]["metadata"]["annotations"]

    group = node_set("main", 1)
    group["podTemplate"]["spec"]["initContainers"] = [{"name": "hold", "command": ["sleep", "600"]}]
    group["podTemplate"]["spec"]["terminationGracePeriodSeconds"] = 1
    cluster.spec["nodeSets"] = [group]
    cluster.apply()
    wait_for("a pod on a host", lambda: any("nodeName" in pod["spec"] for pod in cluster.pods()), seconds=120)
    ask_for("kubernetes.io/arch")
    cluster.says("--exposed-node-labels")
    ask_for("kubernetes.io/hostname")
    wait_for("the host's name", lambda: "kubernetes.io/hostname" in annotations(), seconds=60)
    assert "kubernetes.io/arch" not in annotations()


def test_drover_run_does_not_act_beside_the_installed_operator(cluster):
    assert "another Drover runs" in drover("run", "--namespaces", cluster.namespace, exits=(1,)).stderr


def test_plan_says_when_a_reference_lacks_consent(cluster, tmp_path):
    with in_new_namespace() as host:
        host.spec["nodeSets"] = [never_scheduled(node_set("main", 1))]
        host.apply()
        cluster.spec["nodeSets"] = [node_set("main", 1)]
        reference = {"name": host.name, "namespace": host.namespace}
        cluster.spec["remoteClusters"] = [{"name": "other", "elasticsearchRef": reference}]
        (sentence,) = cluster.plan()["lacksConsent"]
        assert "allow-refs-from" in sentence

        report = cluster.plan("--kubeconfig", kubeconfig_for(cluster.namespace, "view", tmp_path))
        assert report["lacksConsent"] == []
        assert any(host.namespace in each for each in report["assumptions"])

        host.annotations["drover.operator/allow-refs-from"] = cluster.namespace
        host.apply()
        assert cluster.plan()["lacksConsent"] == []


def test_status_and_plan_name_what_a_deleted_resource_left(cluster):
    def left_behind():
        return drover_json("status", "-n", cluster.namespace)["leftBehind"]

    cluster.spec["nodeSets"] = [never_scheduled(node_set("main", 1))]
    cluster.apply()
    wait_for("the pod", cluster.pods, seconds=60)
    assert left_behind() == []
    lasting = cluster.lasting_names()
    cluster.delete()
    wait_for("the rest to go", lambda: cluster.owned().keys() == lasting, seconds=60)

    assert [claim["pickedUp"] for claim in cluster.plan()["oldData"]["claims"]] == [True]
    (entry,) = left_behind()
    run(*shlex.split(entry["removeCommand"]))
    assert cluster.owned() == {}
    assert "oldData" not in cluster.plan()


@pytest.mark.slow
def test_rotate_returns_once_the_new_password_works(cluster):
    cluster.start(node_set("main", 1))
    old = cluster.engine.secret("elastic-user", "elastic")
    drover("rotate", cluster.name, "passwords", "-n", cluster.namespace, "--wait", "--timeout", "5m")
    cluster.engine.call("GET", "/_cluster/health")
    assert cluster.engine.send("GET", "/_cluster/health", password=old)[0] == 401

    here = ("-n", cluster.namespace)
    kubectl(*here, "patch", "secret", f"{cluster.name}-es-elastic-user", "-p", '{"stringData":{"elastic":"my-own"}}')
    assert "cannot rotate" in drover("rotate", cluster.name, "passwords", *here, exits=(1,)).stderr


@pytest.mark.slow
def test_opensearch_keeps_copies_on_different_hosts_and_runs_on_one(cluster):
    def on_host(name, count, host):
        group = node_set(name, count)
        group["podTemplate"]["spec"]["nodeSelector"] = {"kubernetes.io/hostname": host["metadata"]["name"]}
        return group

    hosts = [node for node in objects("default", "nodes") if not node["spec"].get("taints")]
    if len(hosts) < 2:
        pytest.skip("needs two hosts")
    groups = on_host("main", 2, hosts[0]), on_host("far", 0, hosts[1])
    cluster.use_opensearch(*groups)
    cluster.engine.options = ["--connect-to", "::127.0.0.1:"]  # not every network has Services within one host
    cluster.converge()
    cluster.engine.fill("notes", shards=6, replicas=1)
    cluster.engine.wait_for_green()

    groups[1]["count"] = 1
    cluster.converge()

    def copies_on_the_far_host():
        shards = cluster.engine.call("GET", "/_cat/shards/notes?format=json")
        return sum(each["node"] == f"{cluster.name}-es-far-0" and each["state"] == "STARTED" for each in shards)

    wait_for("a copy of every shard on the other host", lambda: copies_on_the_far_host() == 6, seconds=120)
    cluster.engine.assert_every_document_is_there()
