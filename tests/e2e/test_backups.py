"""Backups and restores, in a repository of type fs on a directory that the lab's nodes share."""

import copy
import hashlib
import os
import secrets
from pathlib import Path

import pytest
from cluster import node_set
from commands import drover, drover_json
from conftest import in_new_namespace
from kube import condition, kubectl, wait_for

REPOSITORY = {"type": "fs", "settings": {"location": "/snapshots/herd", "compress": True}}
PIN = "index.routing.allocation.require.rack"


@pytest.fixture
def shared_folder(lab):
    folder = Path(os.environ["LAB_STATE"], "snapshots", secrets.token_hex(3))
    folder.mkdir(parents=True)
    folder.chmod(0o777)
    return folder


@pytest.fixture
def clone():
    with in_new_namespace() as cluster:
        yield cluster


def with_snapshots(group, folder):
    group["config"]["path.repo"] = ["/snapshots"]
    pod = group["podTemplate"]["spec"]
    pod["volumes"] = [{"name": "snapshots", "hostPath": {"path": str(folder)}}]
    pod["containers"][0]["volumeMounts"] = [{"name": "snapshots", "mountPath": "/snapshots"}]
    return group


def files_in(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


def back_up(cluster):
    return drover("backup", cluster.name, "-n", cluster.namespace, "--wait", "--timeout", "3m")


def snapshots(cluster):
    return drover_json("snapshots", cluster.name, "-n", cluster.namespace)["items"]


def await_health(cluster, reason, words=""):
    def found():
        health = condition(cluster.resource(), "BackupHealthy")
        return health.get("reason") == reason and words in health["message"]

    wait_for(f"BackupHealthy to say {reason} {words}", found, seconds=150)


def fill_source(source):
    engine = source.engine
    template = {"index_patterns": ["events"], "data_stream": {}, "template": {"settings": {"number_of_replicas": 0}}}
    engine.call("PUT", "/_index_template/events", template)
    engine.call("PUT", "/_ingest/pipeline/nothing", {"processors": []})
    for _ in range(2):
        engine.call("POST", "/events/_doc", {"@timestamp": "2030-01-01T00:00:00Z"})
        engine.call("POST", "/events/_rollover")
    engine.fill("notes", shards=2, replicas=0)
    # Its result goes into a system index, as users do. The lab's engine lacks a module that the users' index needs.
    engine.call("POST", "/notes/_forcemerge?wait_for_completion=false")
    engine.fill("pinned", shards=1, replicas=0)
    engine.call("PUT", "/pinned/_settings", {PIN: "nowhere"})
    holds = {"cluster.routing.allocation.exclude._name": "herd-*", "cluster.routing.allocation.enable": "none"}
    engine.call("PUT", "/_cluster/settings", {"persistent": holds | {"search.max_buckets": "777"}})


def test_a_clone_gets_everything_back_and_leaves_the_repository_to_its_source(cluster, clone, shared_folder):
    source = cluster
    backup = {"repository": REPOSITORY, "schedule": "0 3 29 2 *", "timeZone": "Asia/Tokyo", "retention": {"keep": 1}}
    source.start(with_snapshots(node_set("solo", 1), shared_folder), backup=backup)
    await_health(source, "Healthy")
    fill_source(source)
    first = back_up(source).stdout.split()[-1]
    assert [(each["name"], each["state"], each["own"]) for each in snapshots(source)] == [(first, "SUCCESS", True)]
    assert source.status()["backup"]["lastSuccess"] == first
    header, row = kubectl("-n", source.namespace, "get", "elasticsearch", "-o", "wide").splitlines()
    assert row[header.index("LAST BACKUP") :].split()[0].endswith("s")
    assert source.metrics()["drover_cluster_backup_overdue{}"] == "0"
    assert float(source.metrics()["drover_cluster_last_backup_timestamp_seconds{}"]) > 0
    before = files_in(shared_folder)

    clone.spec = copy.deepcopy(source.spec) | {"restore": {"repository": REPOSITORY}}
    assert "restore" in [step["action"] for step in clone.plan()["steps"]]
    clone.apply()
    clone.says("Cannot restore pinned")
    clone.spec["restore"]["ignoreIndexSettings"] = [PIN]
    clone.apply()
    clone.engine.call("DELETE", "/pinned")
    wait_for("the clone to be Ready", clone.is_done, seconds=120)

    clone.engine.documents = source.engine.documents
    clone.engine.assert_every_document_is_there()
    assert clone.engine.call("GET", "/events/_count")["count"] == 2
    assert clone.engine.call("POST", "/events/_rollover")["new_index"].endswith("-000004")
    assert "nothing" in clone.engine.call("GET", "/_ingest/pipeline")
    assert clone.engine.call("GET", "/.tasks/_count")["count"] == 1
    assert clone.engine.lasting_state()["settings"]["persistent"] == {"search.max_buckets": "777"}
    await_health(clone, "OtherWriter", f"{source.namespace}/{source.name}")
    registered = clone.engine.call("GET", "/_snapshot")
    assert {name: each["settings"]["readonly"] for name, each in registered.items()} == {"drover": "true"}
    assert files_in(shared_folder) == before

    second = back_up(source).stdout.split()[-1]
    wait_for("the first to expire", lambda: [each["name"] for each in snapshots(source)] == [second], seconds=30)

    source.spec["restore"] = {"repository": REPOSITORY}
    source.apply()
    source.says("fills only a new cluster")
    source.delete()
    await_health(clone, "Healthy")
    third = back_up(clone).stdout.split()[-1]
    assert [each["name"] for each in snapshots(clone)] == [third, second]

    for repository, advice in [
        ({"type": "fs", "settings": {"location": "/elsewhere"}}, "list its path in path.repo"),
        ({"type": "nonesuch"}, "the plugin repository-nonesuch"),
    ]:
        clone.spec["backup"]["repository"] = repository
        clone.apply()
        await_health(clone, "RepositoryFailed", advice)
    del clone.spec["restore"], clone.spec["backup"]
    clone.converge()
    wait_for("the repository to go", lambda: clone.engine.call("GET", "/_snapshot") == {}, seconds=30)


@pytest.mark.slow
def test_a_snapshot_of_a_newer_version_is_reported_until_the_cluster_is_upgraded(cluster, clone, shared_folder):
    cluster.start(with_snapshots(node_set("solo", 1), shared_folder), backup={"repository": REPOSITORY})
    cluster.engine.fill("notes", shards=1, replicas=0)
    back_up(cluster)
    cluster.delete()

    clone.spec = copy.deepcopy(cluster.spec) | {"version": "7.17.29", "restore": {"repository": REPOSITORY}}
    clone.apply()
    clone.says("Cannot restore")
    assert "version" in clone.message()
    clone.spec["version"] = cluster.spec["version"]
    clone.apply()
    wait_for("the clone to be Ready", clone.is_done, seconds=300)
    clone.engine.documents = cluster.engine.documents
    clone.engine.assert_every_document_is_there()
