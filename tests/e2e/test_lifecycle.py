"""The life of one three-node cluster. Engines are slow to start, so the steps share it: each leaves it Ready with three
nodes, and the last deletes it."""

import base64
import hashlib
import json
import os
import time
from pathlib import Path

import pytest
from cluster import ENGINE_VERSION, Roll, node_set
from commands import drover, drover_json, run
from kube import (
    OPERATOR_NAMESPACE,
    KubectlError,
    condition,
    is_serving,
    is_stopping,
    kubeconfig_for,
    kubectl,
    objects,
    operator_metrics,
    uids,
    wait_for,
)

USERS_SECRETS = {"Secret/ann", "Secret/roles", "Secret/beat"}


@pytest.fixture(scope="module")
def herd(module_cluster):
    module_cluster.start_with_documents()
    return module_cluster


def footprint(cluster):
    """Changes when an object is added, removed or stopped, or its spec or data is edited. Drover's record of the last
    valid spec is left out, since it follows the spec and no pod reads it."""

    def data(each):
        return {key: value for key, value in each.get("data", {}).items() if key != "last-valid-spec.json"}

    return {
        name: (each["metadata"]["uid"], each["metadata"].get("deletionTimestamp"), each.get("spec"), data(each))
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
    assert herd.plan()["data"]["shardsMoved"] > 0
    herd.converge()
    assert uids(herd.pods()) == pods
    assert uids(herd.claims()) == claims
    assert herd.engine.lasting_state() == state
    herd.engine.assert_every_document_is_there()


def test_a_scale_down_that_is_taken_back_while_its_pod_stops_keeps_the_claim(herd):
    group = herd.spec["nodeSets"][0]
    pod, claim = "pod/herd-es-main-3", "pvc/elasticsearch-data-herd-es-main-3"

    def set_finalizers(*names):
        kubectl(
            "-n", herd.namespace, "patch", pod, "--type=merge", "-p", json.dumps({"metadata": {"finalizers": names}})
        )

    group["count"] = 4
    herd.converge()
    uid = herd.get(claim)["metadata"]["uid"]
    set_finalizers("example.com/hold")
    try:
        group["count"] = 3
        herd.apply()
        wait_for("the pod to stop", lambda: is_stopping(herd.get(pod)))
        group["count"] = 4
        herd.apply()
        wait_for("the fence", lambda: "drover.operator/fence" in herd.get(claim)["metadata"]["annotations"], seconds=60)
    finally:
        set_finalizers()
    wait_for("the resource to be Ready", herd.is_done)
    assert herd.get(claim)["metadata"]["uid"] == uid

    group["count"] = 3
    herd.converge()
    herd.engine.assert_every_document_is_there()


def test_a_config_change_restarts_one_pod_at_a_time_and_the_master_last(herd):
    claims, state, master = uids(herd.claims()), herd.engine.lasting_state(), herd.engine.elected_master()
    roll = Roll(herd)

    herd.spec["nodeSets"][0]["config"]["node.attr.pasture"] = "north"
    planned = [pod for step in herd.plan()["steps"] if step["action"] == "restart" for pod in step["objects"]]
    progress = set()

    def look():
        roll()
        progress.add(herd.status().get("progress", {}).get("done"))

    herd.converge(meanwhile=look)

    assert roll.stopped == planned
    assert {1, 2} <= progress
    assert set(roll.stopped) == herd.pod_names("main", 3)
    assert roll.stopped[-1] == master
    assert [each.get("node.attr.pasture") for each in herd.engine.node_settings().values()] == ["north"] * 3
    assert uids(herd.claims()) == claims
    assert herd.engine.lasting_state() == state
    herd.engine.assert_every_document_is_there()


def test_events_tell_what_happened(herd):
    events = objects(herd.namespace, "events", "--field-selector=involvedObject.kind=Elasticsearch")
    assert {"Growing", "Draining", "Quorum", "Removing", "ClaimDeleted", "Restarting", "Ready"} <= {
        event["reason"] for event in events
    }
    assert sum(event["reason"] == "Ready" for event in events) >= 3  # after each edit so far


def test_status_shows_pods_and_shards(herd):
    herd.engine.wait_for_green()
    kubectl("-n", herd.namespace, "wait", "--for=condition=Ready", "--timeout=5s", "elasticsearch", herd.name)
    status = herd.status()
    assert {pod["name"] for pod in status["pods"]} == herd.pod_names("main", 3)
    assert [pod["name"] for pod in status["pods"] if pod["elected"]] == [herd.engine.elected_master()]
    assert sum(pod["shards"] for pod in status["pods"]) == herd.engine.call("GET", "/_cluster/health")["active_shards"]
    assert status["groups"][0]["storage"] == {"elasticsearch-data": "1Gi"}
    assert "master*,data" in drover("-n", herd.namespace, "status", herd.name).stdout
    assert herd.namespace in [each["namespace"] for each in drover_json("status", "-A")["items"]]


def test_a_viewer_can_plan_and_only_an_editor_can_edit(herd, tmp_path):
    viewer, editor = (kubeconfig_for(herd.namespace, role, tmp_path) for role in ("view", "edit"))
    assert "pods/exec" in herd.status("--kubeconfig", viewer)["shards"]["unknown"]
    assert herd.plan("--kubeconfig", viewer)["outcome"] == "unchanged"
    annotate = ("-n", herd.namespace, "annotate", "--dry-run=server", "elasticsearch", herd.name, "a=b")
    kubectl("--kubeconfig", editor, *annotate)
    with pytest.raises(KubectlError, match="forbidden"):
        kubectl("--kubeconfig", viewer, *annotate)


def test_metrics_describe_the_cluster(herd):
    run("promtool", "check", "metrics", stdin=operator_metrics())
    samples = herd.metrics()
    assert samples['drover_cluster_phase{,phase="Ready"}'] == "1"
    assert (samples["drover_cluster_pods_available{}"], samples["drover_cluster_shards_to_drain{}"]) == ("3", "0")
    assert 360 < (float(samples["drover_cluster_certificate_expiry_timestamp_seconds{}"]) - time.time()) / 86400 < 366
    assert not any("blocked_since" in name for name in samples)


def test_a_cluster_that_is_left_alone_unasked_has_a_metric_for_that(cluster):
    cluster.spec["nodeSets"] = [node_set("main", 1)]
    cluster.annotations["eck.k8s.elastic.co/orchestration-hints"] = "{}"  # as if ECK had run it
    cluster.apply()
    wait_for("the metric", lambda: cluster.metrics() == {"drover_cluster_left_alone{}": "1"}, seconds=30)
    cluster.annotations["drover.operator/managed"] = "false"
    cluster.apply()
    wait_for("the metric to fall", lambda: cluster.metrics() == {"drover_cluster_left_alone{}": "0"}, seconds=30)
    assert cluster.pods() == []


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
        assert (
            time.time() - float(herd.metrics()['drover_cluster_blocked_since_timestamp_seconds{,reason="Invalid"}'])
            < 60
        )
        assert herd.metrics()["drover_cluster_pods_wanted{}"] == "3"
        assert_untouched(herd, before)
    assert_untouched(herd, before)


def test_a_field_that_is_not_acted_on_says_so_and_touches_nothing(herd):
    before = footprint(herd)
    with herd.reverted():
        herd.spec["serviceAccountName"] = "shepherd"
        herd.converge()
        assert "spec.serviceAccountName: has no effect" in condition(herd.resource(), "Warnings")["message"]
        assert_untouched(herd, before)
    assert condition(herd.resource(), "Warnings") == {}


def test_a_headless_service_can_be_given_a_type_and_lose_it_again(herd):
    def address():
        return herd.get("service/herd-es-transport")["spec"]["clusterIP"]

    with herd.reverted():
        herd.spec["transport"] = {"service": {"spec": {"type": "NodePort"}}}
        herd.converge()
        given = address()
        assert given != "None"
        herd.spec["transport"] = {"service": {"spec": {"ports": [{"port": 9300, "nodePort": 30930}]}}}
        herd.apply()
        herd.says("nodePort")
        assert address() == given
    assert address() == "None"


def test_users_and_roles_come_from_secrets_with_no_restart(herd):
    def status(user, password):
        return herd.engine.send("GET", "/_cluster/health", user=user, password=password)[0]

    pods = uids(herd.pods())
    herd.put_secret("ann", username="ann", password="first-password", roles="watcher")
    herd.put_secret("roles", **{"roles.yml": "watcher: {cluster: [monitor]}"})
    herd.spec["auth"] = {"fileRealm": [{"secretName": "ann"}], "roles": [{"secretName": "roles"}]}
    herd.converge()
    herd.put_secret("ann", username="ann", password="second-password", roles="watcher")
    labels = {"common.k8s.elastic.co/type": "user", "elasticsearch.k8s.elastic.co/cluster-name": herd.name}
    pbkdf2 = hashlib.pbkdf2_hmac("sha512", b"beat-password", b"s" * 32, 10000, 32)
    password_hash = "{PBKDF2}10000$" + "$".join(base64.b64encode(each).decode() for each in (b"s" * 32, pbkdf2))
    herd.put_secret("beat", labels, name="beat", passwordHash=password_hash, userRoles="eck_beat_es_filebeat_role_v77")

    def both_log_in():
        herd.refresh_volumes()
        return status("ann", "second-password") == status("beat", "beat-password") == 200

    wait_for("both users to log in", both_log_in, seconds=120)
    assert uids(herd.pods()) == pods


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


# After the idle test: a Secret's new label is noted in status.checked only at the next poll.
def test_what_a_webhook_injects_causes_no_update(herd):
    sidecar = {"op": "add", "path": "/spec/template/spec/containers/-", "value": {"name": "mesh", "image": "mesh"}}
    here = ("-n", herd.namespace)
    kubectl(*here, "patch", "statefulset", "herd-es-main", "--type=json", "-p", json.dumps([sidecar]))
    kubectl(*here, "label", "statefulsets,pods,services,secrets", "--all", "mesh=injected")
    assert_untouched(herd, footprint(herd))
    assert all(each["metadata"]["labels"]["mesh"] for each in objects(herd.namespace, "services,secrets"))
    assert len(herd.get("statefulset/herd-es-main")["spec"]["template"]["spec"]["containers"]) == 2
    managers = kubectl(
        *here, "get", "es", herd.name, "--show-managed-fields", "-o", "jsonpath={.metadata.managedFields}"
    )
    assert not any("f:spec" in each["fieldsV1"] for each in json.loads(managers) if each["manager"] == "drover")


def test_the_same_manifest_brings_a_deleted_cluster_back(herd):
    def identity():
        secrets = {name: each["data"] for name, each in herd.owned().items() if name.endswith(("-user", "ca-internal"))}
        return secrets, uids(herd.claims()), herd.engine.lasting_state()

    before = identity()
    herd.delete()
    wait_for("the rest to go", lambda: herd.owned().keys() - USERS_SECRETS == herd.lasting_names(), seconds=60)
    herd.converge()
    assert herd.resource()["status"]["health"] == "green"
    assert identity() == before
    assert objects(herd.namespace, "events", "--field-selector=reason=ClaimsReused")
    herd.engine.assert_every_document_is_there()


def test_deleting_the_resource_leaves_nothing_on_request(herd):
    assert len(herd.claims()) == 3
    herd.spec["volumeClaimDeletePolicy"] = "DeleteOnScaledownAndClusterDeletion"
    herd.converge()
    kubectl("-n", herd.namespace, "delete", "elasticsearch", herd.name)
    # The user made these, so they are the user's to delete.
    kubectl("-n", herd.namespace, "delete", "secret", "ann", "roles", "beat", "--ignore-not-found")
    wait_for("every object to go", lambda: not herd.owned(), seconds=180)
