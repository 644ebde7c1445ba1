"""The life of one three-node cluster. Engines are slow to start, so the steps share it: each leaves it Ready with three
nodes, and the last deletes it."""

import json
import os
import time
from pathlib import Path

import pytest
from cluster import ENGINE_VERSION, Roll
from kube import OPERATOR_NAMESPACE, KubectlError, condition, is_serving, kubectl, objects, uids, wait_for


@pytest.fixture(scope="module")
def herd(module_cluster):
    module_cluster.start_with_documents()
    return module_cluster


def footprint(cluster):
    """Changes when an object is added, removed or stopped, or its spec or data is edited."""
    return {
        name: (each["metadata"]["uid"], each["metadata"].get("deletionTimestamp"), each.get("spec"), each.get("data"))
        for name, each in cluster.owned().items()
    }


def assert_untouched(cluster, before):
    time.sleep(5)  # time for a wrong step to show
    after = footprint(cluster)
    changed = [name for name in before | after if before.get(name) != after.get(name)]
    assert changed == []  # names only, since the values include Secrets


def test_a_new_cluster_is_green_and_holds_documents(herd):
    pods = herd.pods()
    assert set(uids(pods)) == set(herd.engine.node_settings()) == herd.pod_names("main", 3)
    assert all(map(is_serving, pods))
    herd.engine.assert_every_document_is_there()

    wait_for("green in the status", lambda: herd.resource()["status"].get("health") == "green", seconds=60)
    status = herd.resource()["status"]
    assert (status["availableNodes"], status["version"]) == (3, ENGINE_VERSION)


def test_it_demands_tls_and_the_password(herd):
    password = herd.engine.secret("elastic-user", "elastic")
    assert herd.engine.send("GET", "/_cluster/health", password=password)[0] == 200
    assert herd.engine.send("GET", "/_cluster/health", password="not-the-password")[0] == 401
    assert herd.engine.send("GET", "/_cluster/health")[0] == 401
    with pytest.raises(KubectlError, match=r"curl: \((52|56)\)"):  # the server hung up
        herd.engine.send("GET", "/_cluster/health", tls=False)


def test_a_node_is_added_then_emptied_and_removed(herd):
    group = herd.spec["nodeSets"][0]
    pods, claims, state = uids(herd.pods()), uids(herd.claims()), herd.engine.lasting_state()

    group["count"] = 4
    herd.converge()
    assert set(herd.engine.node_settings()) == herd.pod_names("main", 4)

    # The new node holds the only copy of some documents, so removing it carelessly would lose them.
    herd.engine.fill("spread", shards=8, replicas=0)
    wait_for("a shard on the new node", lambda: "herd-es-main-3" in herd.engine.holders("spread"), seconds=90)

    group["count"] = 3
    herd.converge()
    assert uids(herd.pods()) == pods
    assert uids(herd.claims()) == claims
    assert herd.engine.lasting_state() == state
    herd.engine.assert_every_document_is_there()


def test_a_config_change_restarts_one_pod_at_a_time_and_the_master_last(herd):
    claims, state, master = uids(herd.claims()), herd.engine.lasting_state(), herd.engine.elected_master()
    roll = Roll(herd)

    herd.spec["nodeSets"][0]["config"]["node.attr.pasture"] = "north"
    herd.converge(meanwhile=roll)

    assert set(roll.stopped) == herd.pod_names("main", 3)
    assert roll.stopped[-1] == master
    assert [each.get("node.attr.pasture") for each in herd.engine.node_settings().values()] == ["north"] * 3
    assert uids(herd.claims()) == claims
    assert herd.engine.lasting_state() == state
    herd.engine.assert_every_document_is_there()


def test_an_invalid_edit_names_its_field_and_touches_nothing(herd):
    before = footprint(herd)
    with herd.reverted():
        herd.spec["nodeSets"][0]["config"]["node.roles"] = ["data"]  # no master is left
        herd.apply()
        wait_for("phase Invalid", lambda: herd.resource()["status"]["phase"] == "Invalid", seconds=60)
        ready = condition(herd.resource(), "Ready")
        assert ready["status"] == "False"
        assert "spec.nodeSets" in ready["message"]
        assert "master" in ready["message"]
        assert_untouched(herd, before)
    assert_untouched(herd, before)


def test_an_edit_that_is_not_supported_yet_says_so_and_touches_nothing(herd):
    def refusal():
        ready = condition(herd.resource(), "Ready")
        return "not supported yet" in ready.get("message", "") and ready

    before = footprint(herd)
    with herd.reverted():
        herd.spec["remoteClusterServer"] = {"enabled": True}
        herd.apply()
        ready = wait_for("the Ready condition to refuse the edit", refusal, seconds=60)
        assert ready["status"] == "False"
        assert "spec.remoteClusterServer" in ready["message"]
        assert_untouched(herd, before)


def versions(cluster):
    events = objects(cluster.namespace, "events", "--field-selector=involvedObject.kind=Elasticsearch")
    items = [cluster.resource(), *cluster.owned().values(), *events]
    return {f"{each['kind']}/{each['metadata']['name']}": each["metadata"]["resourceVersion"] for each in items}


def audited_writes(log, offset, namespace):
    with log.open("rb") as file:
        file.seek(offset)
        entries = [json.loads(line) for line in file if line.startswith(b'{"kind"') and line.endswith(b"\n")]
    return [
        f"{entry['verb']} {entry['requestURI']}"
        for entry in entries
        if entry["user"].get("username", "").startswith(f"system:serviceaccount:{OPERATOR_NAMESPACE}:")
        and entry.get("objectRef", {}).get("namespace") == namespace
        and entry["verb"] not in ("get", "list", "watch")
    ]


def test_an_idle_cluster_causes_no_writes(herd):
    herd.engine.wait_for_green()
    wait_for("green in the status", lambda: herd.resource()["status"].get("health") == "green", seconds=60)
    # A write that changes nothing shows only in the audit log, which the lab keeps.
    audit = Path(os.environ["LAB_STATE"], "log/audit") if os.environ.get("E2E_LAB") else None
    before = versions(herd)
    offset = audit.stat().st_size if audit else 0

    time.sleep(25)

    assert versions(herd) == before
    if audit:
        assert audited_writes(audit, offset, herd.namespace) == []


def test_deleting_the_resource_leaves_nothing(herd):
    assert len(herd.claims()) == 3
    kubectl("-n", herd.namespace, "delete", "elasticsearch", herd.name)
    wait_for("every object to go", lambda: not herd.owned(), seconds=180)
