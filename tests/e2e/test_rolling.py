"""What surrounds a rolling change: evictions, dry runs, ECK's annotations, and Elasticsearch 6.8's quorum."""

import json
import time

import pytest
from cluster import node_set, with_storage
from kube import KubectlError, is_serving, kubectl, uids, wait_for

pytestmark = pytest.mark.slow
ECK = "eck.k8s.elastic.co/"


def with_config(group, **settings):
    group["config"] |= {f"node.{key}": value for key, value in settings.items()}
    return group


@pytest.fixture(scope="module")
def herd(module_cluster):
    """A master and two data nodes."""
    module_cluster.annotations[ECK + "downward-node-labels"] = "kubernetes.io/hostname"
    module_cluster.start(
        with_config(node_set("master", 1), roles=["master"]),
        with_config(node_set("data", 2), roles=["data"]),
        security={"enabled": False},
    )
    module_cluster.engine.fill("replicated", shards=2, replicas=1)
    return module_cluster


def can_evict(cluster, pod):
    name = f"herd-es-{pod}"
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
    path = f"/api/v1/namespaces/{cluster.namespace}/pods/{name}/eviction?dryRun=All"
    try:
        kubectl("create", "--raw", path, "-f", "-", stdin=json.dumps(eviction))
    except KubectlError as error:
        if "disruption budget" not in str(error):
            raise
        return False
    return True


def test_node_labels_reach_the_pods(herd):
    for pod in herd.pods():
        assert pod["metadata"]["annotations"]["kubernetes.io/hostname"] == pod["spec"]["nodeName"]


def test_evictions_follow_health_until_the_user_takes_over(herd):
    wait_for("a data pod to be evictable on green", lambda: can_evict(herd, "data-0"), seconds=60)
    herd.engine.call("PUT", "/replicated/_settings", {"number_of_replicas": 2})
    wait_for("data pods to be protected on yellow", lambda: not can_evict(herd, "data-0"), seconds=60)
    assert can_evict(herd, "master-0")
    herd.engine.call("PUT", "/replicated/_settings", {"number_of_replicas": 1})

    with herd.reverted():
        selector = {"matchLabels": {"elasticsearch.k8s.elastic.co/cluster-name": "herd"}}
        herd.spec["podDisruptionBudget"] = {"spec": {"maxUnavailable": 0, "selector": selector}}
        herd.converge()
        wait_for("the user's budget to hold", lambda: not can_evict(herd, "master-0"), seconds=30)
    wait_for("Drover's budgets to be back", lambda: can_evict(herd, "data-0"), seconds=60)


def test_neither_of_two_masters_can_be_evicted(herd):
    with herd.reverted():
        herd.spec["nodeSets"][0]["count"] = 2
        herd.converge()
        herd.says("herd-es-master allows no eviction")
        wait_for("a data pod to be evictable", lambda: can_evict(herd, "data-0"), seconds=60)
        assert not can_evict(herd, "master-0")
        assert not can_evict(herd, "master-1")
    wait_for("the lone master to be evictable", lambda: can_evict(herd, "master-0"), seconds=60)


def test_a_misspelt_storage_class_costs_no_pod(herd):
    pods, claims = uids(herd.pods()), uids(herd.claims())
    with herd.reverted():
        with_storage(herd.spec["nodeSets"][1], "standrad")
        herd.apply()
        herd.says("storage class standrad")
        time.sleep(15)
        assert herd.engine.lasting_state()["settings"]["persistent"] == {
            "cluster.metadata.drover.rebalance": "unset",
            "cluster.routing.rebalance.enable": "none",
        }
    assert herd.engine.lasting_state()["settings"]["persistent"] == {}
    assert (uids(herd.pods()), uids(herd.claims())) == (pods, claims)


def test_a_roll_is_ready_only_once_its_shards_are_back(herd):
    """The master's restart makes a replica start its slow recovery again."""
    throttle = "indices.recovery.max_bytes_per_sec"
    herd.engine.fill("large", shards=1, replicas=0, count=2000)
    herd.engine.call("POST", "/large/_flush")
    herd.engine.call("PUT", "/_cluster/settings", {"persistent": {throttle: "1kb"}})
    herd.engine.call("PUT", "/large/_settings", {"number_of_replicas": 1})
    try:
        herd.spec["nodeSets"][0]["config"]["node.attr.rolled"] = "yes"
        herd.apply()
        wait_for("a verdict", lambda: herd.is_done() or "Waiting for shards to recover" in herd.message())
        assert not herd.is_done()
    finally:
        herd.engine.call("PUT", "/_cluster/settings", {"persistent": {throttle: None}})
    wait_for("the resource to be Ready", herd.is_done)
    assert herd.engine.call("GET", "/_cluster/health")["status"] == "green"
    herd.engine.call("DELETE", "/large")
    del herd.engine.documents["large"]


def test_a_resource_that_is_deleted_during_a_drain_leaves_no_trace(herd):
    state = herd.engine.lasting_state()
    with herd.reverted():
        herd.spec["nodeSets"][1]["count"] = 1
        herd.apply()
        herd.says("has nowhere to go")
        assert herd.engine.lasting_state() != state
        herd.delete()
    assert herd.engine.call("GET", "/_cluster/health")["status"] == "green"
    assert herd.engine.lasting_state() == state
    herd.engine.assert_every_document_is_there()


def test_a_template_whose_pods_would_be_refused_stops_none(herd):
    before = uids(herd.pods())
    with herd.reverted():
        herd.spec["nodeSets"][1]["podTemplate"]["spec"]["priorityClassName"] = "missing"
        assert "no PriorityClass" in herd.plan(exits=(3,))["blocker"]["message"]
        herd.annotations["drover.operator/dry-run"] = "false"
        assert herd.plan()["outcome"] == "done"
        del herd.annotations["drover.operator/dry-run"]
        herd.apply()
        herd.says("no PriorityClass")
    assert uids(herd.pods()) == before


def test_a_mistyped_version_is_taken_back(herd):
    before = uids(herd.pods())
    with herd.reverted():
        herd.spec["version"] = "8.19.2100"
        herd.apply()
        herd.says("cannot be pulled")
        assert "revert the edit" in herd.status()["wayOut"]
        assert "cannot be pulled" in herd.plan(exits=(3,))["blocker"]["message"]
    assert [name for name, uid in uids(herd.pods()).items() if uid != before[name]] == ["herd-es-data-1"]


def test_a_restart_waits_while_a_disk_watermark_refuses_replicas(herd):
    def set_disk(threshold_enabled, low):
        disk = "cluster.routing.allocation.disk."
        settings = {disk + "threshold_enabled": threshold_enabled, disk + "watermark.low": low}
        herd.engine.call("PUT", "/_cluster/settings", {"persistent": settings})

    def replica_is_refused():
        herd.engine.call("DELETE", "/late?ignore_unavailable=true")
        herd.engine.call("PUT", "/late", {"settings": {"number_of_shards": 2, "number_of_replicas": 1}})
        time.sleep(3)
        return herd.engine.call("GET", "/_cluster/health/late")["unassigned_shards"] == 2

    before = uids(herd.pods())
    set_disk(True, "0.01%")
    wait_for("the engine to know its disks", replica_is_refused, seconds=90)
    herd.spec["nodeSets"][1]["config"]["node.attr.disk"] = "full"
    with herd.as_planned():
        herd.apply()
        herd.says("disk_threshold")
        assert herd.resource()["status"]["phase"] == "Stalled"
        assert uids(herd.pods()) == before
        set_disk(None, None)
        wait_for("the restart to end", herd.is_done, seconds=300)


def test_a_suspended_pod_waits_in_its_init_container(herd):
    herd.annotations[ECK + "suspend"] = "herd-es-data-1"
    herd.apply()
    herd.says("herd-es-data-1 is suspended")
    in_init = ("-n", herd.namespace, "exec", "herd-es-data-1", "-c", "elastic-internal-init-filesystem", "--")
    assert "node.lock" in wait_for("its data", lambda: kubectl(*in_init, "ls", "/usr/share/elasticsearch/data"), 60)
    del herd.annotations[ECK + "suspend"]
    herd.converge()


def test_a_trigger_waits_for_the_pause_and_without_predicates_restarts_both_data_pods_at_once(herd):
    before = uids(herd.pods())
    herd.annotations |= {
        ECK + "pause-orchestration": "true",
        ECK + "restart-trigger": "1",
        ECK + "disable-upgrade-predicates": "*",
    }
    herd.apply()
    herd.says("paused")
    time.sleep(5)
    assert uids(herd.pods()) == before

    del herd.annotations[ECK + "pause-orchestration"]
    herd.apply()
    wait_for("both data pods to be away", lambda: sum(map(is_serving, herd.pods())) <= 1, seconds=60)
    herd.converge()
    after = uids(herd.pods())
    assert not before.items() & after.items()

    del herd.annotations[ECK + "restart-trigger"]
    herd.converge()
    time.sleep(5)
    assert uids(herd.pods()) == after
    herd.engine.assert_every_document_is_there()
    kubectl("-n", herd.namespace, "delete", "elasticsearch", herd.name)


def test_an_only_copy_on_emptydir_cannot_be_evicted(cluster):
    data = with_config(node_set("data", 2), roles=["data"])
    data["podTemplate"]["spec"]["volumes"] = [{"name": "elasticsearch-data", "emptyDir": {}}]
    cluster.start(with_config(node_set("master", 1), roles=["master"]), data, security={"enabled": False})
    wait_for("an empty pod to be evictable", lambda: can_evict(cluster, "data-0"), seconds=60)

    cluster.engine.fill("notes", shards=1, replicas=0)
    cluster.says("may hold the only copy of a shard")
    (holder,) = cluster.engine.holders("notes")
    wait_for("its pod to be protected", lambda: not can_evict(cluster, holder.removeprefix("herd-es-")), seconds=30)
    assert cluster.get("poddisruptionbudget/herd-es-default")["spec"]["unhealthyPodEvictionPolicy"] == "IfHealthyBudget"
    assert cluster.is_done()

    cluster.engine.call("PUT", "/notes/_settings", {"number_of_replicas": 1})
    wait_for("a pod with a replica to be evictable", lambda: can_evict(cluster, "data-0"), seconds=90)


def test_6_8_keeps_its_minimum_through_master_changes_and_drops_it_on_7(cluster):
    def minimum():
        settings = cluster.engine.call("GET", "/_cluster/settings?flat_settings=true")["persistent"]
        return settings.get("discovery.zen.minimum_master_nodes")

    group = node_set("main", 1)
    cluster.start(group, version="6.8.23", security={"enabled": False})
    cluster.engine.call("PUT", "/notes/_doc/1?refresh=true", {"tag": "1"})
    cluster.engine.documents["notes"] = {"1"}
    assert minimum() == "1"

    group["count"] = 3
    cluster.converge()
    assert minimum() == "2"

    group["count"] = 2
    cluster.spec["updateStrategy"] = {"maxConcurrentDrains": 1}
    cluster.converge()
    assert minimum() == "2"

    cluster.spec["version"] = "7.17.29"
    cluster.converge()
    assert minimum() is None
    assert cluster.get("configmap/herd-es-startup")["data"] == {"initial_master_nodes": ""}
    cluster.engine.assert_every_document_is_there()
