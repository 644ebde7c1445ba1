"""Faults, large fleets, and edits that move every shard."""

import subprocess
import time

import pytest
from cluster import Roll, node_set
from kube import objects, restart_operator, uids, wait_for

pytestmark = pytest.mark.slow


@pytest.mark.alone
def test_an_api_server_outage_stops_no_pod_and_work_resumes_after_it(lab, cluster):
    cluster.start_with_documents()
    pods, claims, state = uids(cluster.pods()), uids(cluster.claims()), cluster.engine.lasting_state()

    subprocess.run([lab, "kill-api"], check=True)
    try:
        time.sleep(30)  # longer than the Lease
    finally:
        subprocess.run([lab, "start-api"], check=True)

    cluster.spec["nodeSets"][0]["count"] = 4
    cluster.converge()
    assert set(cluster.engine.node_settings()) == cluster.pod_names("main", 4)
    assert pods.items() < uids(cluster.pods()).items()
    assert claims.items() < uids(cluster.claims()).items()
    assert cluster.engine.lasting_state() == state
    cluster.engine.assert_every_document_is_there()


@pytest.mark.alone
def test_a_roll_finishes_though_the_operator_restarts_after_each_stop(cluster):
    cluster.start_with_documents()
    state = cluster.engine.lasting_state()
    roll = Roll(cluster)

    def restart_after_a_stop():
        stopped = len(roll.stopped)
        roll()
        if len(roll.stopped) > stopped:
            restart_operator()

    cluster.spec["nodeSets"][0]["config"]["node.attr.pasture"] = "south"
    cluster.converge(meanwhile=restart_after_a_stop)

    assert set(roll.stopped) == cluster.pod_names("main", 3)
    assert [each.get("node.attr.pasture") for each in cluster.engine.node_settings().values()] == ["south"] * 3
    assert cluster.engine.lasting_state() == state
    cluster.engine.assert_every_document_is_there()


def test_renaming_a_group_moves_its_data_within_the_surge(cluster):
    cluster.start_with_documents()
    state = cluster.engine.lasting_state()

    to_drain = set()

    def within_the_surge():
        assert len(cluster.pods()) <= 4
        to_drain.add(cluster.metrics()["drover_cluster_shards_to_drain{}"])

    cluster.spec["updateStrategy"] = {"changeBudget": {"maxSurge": 1, "maxUnavailable": 1}}
    cluster.spec["nodeSets"][0]["name"] = "next"
    assert cluster.plan()["pods"]["peak"] == 4
    cluster.converge(meanwhile=within_the_surge)
    assert to_drain - {"0"}

    names = cluster.pod_names("next", 3)
    assert set(uids(cluster.pods())) == names
    assert set(uids(cluster.claims())) == {f"elasticsearch-data-{name}" for name in names}
    assert set(uids(objects(cluster.namespace, "statefulsets"))) == {"herd-es-next"}
    assert cluster.engine.lasting_state() == state
    cluster.engine.assert_every_document_is_there()


@pytest.mark.alone
def test_health_is_followed_in_a_fleet_too_large_for_kept_connections(cluster, second_cluster):
    def connections_opened():
        (node,) = cluster.engine.call("GET", "/_nodes/stats/http")["nodes"].values()
        return node["http"]["total_opened"]

    cluster.start(node_set("main", 1))
    second_cluster.annotations["drover.operator/managed"] = "false"
    second_cluster.spec["nodeSets"] = [node_set("main", 1)]
    for number in range(40):
        second_cluster.name = f"other-{number}"
        second_cluster.apply()

    before, version = connections_opened(), cluster.resource()["metadata"]["resourceVersion"]
    time.sleep(65)
    polls = connections_opened() - before - 1
    assert polls >= 3
    assert cluster.resource()["metadata"]["resourceVersion"] == version

    cluster.engine.fill("no-room-for-its-replica", shards=1, replicas=1)
    wait_for("the status to be yellow", lambda: cluster.resource()["status"]["health"] == "yellow", seconds=60)
