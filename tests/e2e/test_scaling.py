"""A real HPA, a real file system that fills, and real taints and evictions."""

import json

import pytest
from cluster import node_set, with_storage
from commands import ROOT
from kube import KubectlError, condition, install_operator, is_serving, kubectl, uids, wait_for

MIB = 1 << 20
RETIRE = "example.com/retire"


def group(name, count, role, **scale):
    node = node_set(name, count)
    node["config"]["node.roles"] = [role]
    return node | ({"scale": scale} if scale else {})


def scale(cluster, replicas):
    kubectl("-n", cluster.namespace, "scale", "nodesetscale", "herd-es-data", f"--replicas={replicas}")


def data_pods(cluster):
    return [pod for pod in cluster.pods() if "-data-" in pod["metadata"]["name"]]


def settles_with(cluster, count):
    wait_for(f"{count} data pods", lambda: len(data_pods(cluster)) == count and cluster.is_done(), seconds=480)


def reason(cluster, kind):
    return condition(cluster.resource(), kind).get("reason")


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["elasticsearch", "opensearch"])
def test_an_hpa_drives_a_group_which_shrinks_only_where_its_shards_fit(cluster, engine):
    groups = group("master", 1, "master"), group("data", 1, "data", min=1, max=3)
    if engine == "opensearch":
        groups[0]["config"]["node.roles"] = ["cluster_manager"]
        cluster.use_opensearch(*groups)
    cluster.start(*groups)
    target = {"apiVersion": "drover.operator/v1", "kind": "NodeSetScale", "name": "herd-es-data"}
    hpa = {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "data"}}
    hpa["spec"] = {"scaleTargetRef": target, "minReplicas": 2, "maxReplicas": 3}
    kubectl("-n", cluster.namespace, "apply", "-f-", stdin=json.dumps(hpa))
    settles_with(cluster, 2)
    wait_for("the HPA to read the count", lambda: cluster.get("hpa/data")["status"].get("currentReplicas") == 2)
    assert condition(cluster.get("hpa/data"), "AbleToScale")["status"] == "True"
    assert cluster.plan()["outcome"] == "unchanged"
    kubectl("-n", cluster.namespace, "delete", "hpa", "data")

    cluster.engine.fill("notes", shards=2, replicas=1)
    cluster.engine.wait_for_green()
    scale(cluster, 0)
    cluster.says("does not shrink to 1, because index notes")
    assert reason(cluster, "ScalingLimited") == "TooFewNodes"
    assert cluster.is_done()

    cluster.engine.call("PUT", "/notes/_settings", {"number_of_replicas": 0})
    settles_with(cluster, 1)
    assert reason(cluster, "ScalingLimited") is None
    assert cluster.get("nodesetscale/herd-es-data")["status"]["replicas"] == 1
    cluster.engine.assert_every_document_is_there()


def write_ballast(cluster, pod, megabytes):
    fill = f"head -c {megabytes}M /dev/zero >>/usr/share/elasticsearch/data/ballast"
    kubectl("-n", cluster.namespace, "exec", pod, "-c", "elasticsearch", "--", "sh", "-c", fill)


@pytest.mark.slow
@pytest.mark.usefixtures("lab")
def test_a_claim_grows_when_its_file_system_fills_and_says_when_it_cannot(cluster):
    main = with_storage(node_set("main", 1), "sized", "100Mi") | {"scale": {"storage": {"max": "200Mi"}}}
    cluster.start(main)
    cluster.engine.fill("notes", shards=1, replicas=0)
    processes = cluster.processes()
    pod = "herd-es-main-0"

    write_ballast(cluster, pod, 78)
    wait_for("the claim to grow", lambda: cluster.claims()[0]["status"]["capacity"]["storage"] == "200Mi", seconds=120)
    total = f'drover_pod_disk_total_bytes{{,pod="{pod}"}}'
    wait_for("the metric to follow", lambda: float(cluster.metrics().get(total, 0)) == 200 * MIB, seconds=90)
    wait_for("the resource to be Ready", cluster.is_done)
    (template,) = cluster.get("statefulset/herd-es-main")["spec"]["volumeClaimTemplates"]
    assert template["spec"]["resources"]["requests"]["storage"] == "200Mi"
    assert cluster.status()["pods"][0]["disk"]["totalBytes"] == 200 * MIB
    assert cluster.plan()["outcome"] == "unchanged"

    write_ballast(cluster, pod, 78)
    wait_for("the cap to be reported", lambda: reason(cluster, "DiskPressure") == "AtMaximum", seconds=90)
    assert cluster.metrics()["drover_cluster_disk_pressure{}"] == "1"
    cluster.engine.call("PUT", "/_cluster/settings", {"persistent": watermarks("5mb", "4mb", "3mb")})
    wait_for("the user's watermark to count", lambda: reason(cluster, "DiskPressure") is None, seconds=90)
    assert cluster.processes() == processes
    cluster.engine.assert_every_document_is_there()


def watermarks(*values):
    prefix = "cluster.routing.allocation.disk.watermark."
    return {prefix + name: value for name, value in zip(("low", "high", "flood_stage"), values, strict=True)}


@pytest.mark.slow
@pytest.mark.usefixtures("lab")
def test_plan_says_what_moves_and_what_has_no_room(cluster):
    main = with_storage(node_set("main", 2), "sized", "100Mi")
    cluster.start(main)
    cluster.engine.fill("notes", shards=4, replicas=0)
    cluster.engine.call("POST", "/_flush")
    main["count"] = 1

    def stored():
        shards = cluster.engine.call("GET", "/_cat/shards/notes?format=json&bytes=b")
        return sum(int(shard["store"]) for shard in shards if shard["node"] == "herd-es-main-1")

    # The engine keeps a shard's size for ten seconds.
    wait_for(
        "the plan to have the engine's sizes", lambda: cluster.plan()["data"]["bytesMoved"] == stored() > 0, seconds=60
    )
    assert cluster.plan()["outcome"] == "done"

    cluster.engine.call("PUT", "/notes/_settings", {"routing.allocation.require._name": "herd-es-main-1"})
    assert "Refused by: filter" in cluster.plan(exits=(3,))["blocker"]["message"]
    cluster.engine.call("PUT", "/notes/_settings", {"routing.allocation.require._name": None})

    write_ballast(cluster, "herd-es-main-0", 87)
    assert "Refused by: disk_threshold" in cluster.plan(exits=(3,))["blocker"]["message"]

    main["count"] = 2
    with_storage(main, "sized", "4Ki")
    assert "Refused by: disk_threshold" in cluster.plan(exits=(3,))["blocker"]["message"]


@pytest.mark.slow
@pytest.mark.alone
def test_a_pod_that_was_evicted_before_drover_saw_the_taint_is_rebuilt(cluster):
    cluster.start(with_storage(node_set("main", 3), "local"), recovery={"vacateOnTaints": []})
    cluster.engine.fill("notes", shards=3, replicas=1)
    cluster.engine.wait_for_green()
    hosts = [pod["spec"]["nodeName"] for pod in cluster.pods()]
    host = next(each for each in hosts if hosts.count(each) == 1)
    pod = cluster.pods()[hosts.index(host)]["metadata"]["name"]
    claims = uids(cluster.claims())
    kubectl("taint", "node", host, f"{RETIRE}:NoSchedule")
    try:
        kubectl("-n", cluster.namespace, "delete", "pod", pod)
        cluster.says("unschedulable")
        cluster.spec["recovery"] = {"vacateOnTaints": [RETIRE]}
        cluster.apply()
        wait_for("the pod to be rebuilt", lambda: cluster.is_done() and all(map(is_serving, cluster.pods())))
    finally:
        kubectl("taint", "node", host, f"{RETIRE}-")
    assert {name for name, uid in uids(cluster.claims()).items() if claims[name] != uid} == {
        f"elasticsearch-data-{pod}"
    }
    cluster.engine.assert_every_document_is_there()


def without_new_rights():
    """Takes away what this release added to the CRDs and the Roles."""
    kubectl("delete", "crd", "nodesetscales.drover.operator")
    role = json.loads(kubectl("get", "clusterrole", "drover", "-o", "json"))
    role["rules"] = [rule for rule in role["rules"] if rule["apiGroups"] != ["drover.operator"]]
    next(rule for rule in role["rules"] if rule["resources"] == ["nodes"])["verbs"].remove("watch")
    kubectl("replace", "-f-", stdin=json.dumps(role))
    kubectl("-n", "drover-system", "rollout", "restart", "deployment/drover")


@pytest.mark.slow
@pytest.mark.alone
def test_an_install_without_the_new_crd_and_roles_works_and_says_what_to_apply(cluster):
    try:
        without_new_rights()
        cluster.start(group("master", 1, "master"), group("data", 1, "data", min=1, max=2))
        cluster.says("Apply this release's deploy/drover.yaml")
        assert reason(cluster, "ScalingLimited") == "ScaleUnavailable"
        assert "CRD of NodeSetScale is not installed" in cluster.plan()["warnings"][0]
        with pytest.raises(KubectlError):
            scale(cluster, 2)
    finally:
        install_operator("-f", ROOT / "deploy/drover.yaml")
    wait_for("the NodeSetScale", lambda: cluster.get("nodesetscale/herd-es-data").get("status"), seconds=90)
    wait_for("the condition to go", lambda: reason(cluster, "ScalingLimited") is None, seconds=60)
