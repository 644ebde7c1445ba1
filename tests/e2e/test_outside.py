"""What real engines do in an upgrade, and what ECK, Flux and backup tools expect of a resource."""

import json

import pytest
from cluster import ENGINE_VERSION, node_set
from kube import condition, kubectl, objects, wait_for

pytestmark = pytest.mark.slow

HINTS = "eck.k8s.elastic.co/orchestration-hints"


def events(cluster, reason):
    found = objects(cluster.namespace, "events", f"--field-selector=reason={reason},type=Warning")
    return " ".join(event["message"] for event in found)


def test_a_resource_that_drover_has_not_seen_is_not_taken_for_done(cluster):
    cluster.annotations["drover.operator/managed"] = "false"
    cluster.spec["nodeSets"] = [node_set("main", 1)]
    cluster.apply()
    assert cluster.resource()["status"] == {"observedGeneration": -1}


def test_one_node_through_an_upgrade_that_archives_a_setting(cluster):
    engine, here = cluster.engine, ("-n", cluster.namespace)

    def hints():
        return cluster.resource()["metadata"].get("annotations", {}).get(HINTS)

    def settings():
        return engine.call("GET", "/_cluster/settings?flat_settings=true")["persistent"]

    def owners():
        return [owner["kind"] for owner in cluster.get("statefulset/herd-es-main")["metadata"]["ownerReferences"]]

    cluster.start(node_set("main", 1), version="7.17.29")
    assert json.loads(wait_for("the annotation for ECK", hints, seconds=60)) == {"service_accounts": True}
    kubectl(*here, "annotate", "--overwrite", "elasticsearch", cluster.name, f'{HINTS}={{"service_accounts":false}}')

    # The StatefulSet loses its owner, as in a restore, and has another that must stay.
    root = cluster.get("configmap/kube-root-ca.crt")["metadata"]
    other = {"apiVersion": "v1", "kind": "ConfigMap", "name": root["name"], "uid": root["uid"]}
    patch = json.dumps({"metadata": {"ownerReferences": [other]}})
    kubectl(*here, "patch", "statefulset", "herd-es-main", "--type=merge", "-p", patch)
    wait_for("the owner", lambda: sorted(owners()) == ["ConfigMap", "Elasticsearch"], seconds=150)

    removed = "cluster.routing.allocation.disk.include_relocations"
    engine.call("PUT", "/_cluster/settings", {"persistent": {removed: False}})
    # An engine that has the deprecation API would stall the upgrade for that setting.
    cluster.annotations["drover.operator/ignore-deprecations"] = "true"
    cluster.spec["version"] = ENGINE_VERSION
    cluster.converge()
    assert f"from 7.17.29 to {ENGINE_VERSION}" in events(cluster, "ReleaseOrder")
    assert settings() == {f"archived.{removed}": "false"}

    # One node restarts with no write of settings, but a drain begins with one.
    engine.fill("notes", shards=1, replicas=0)
    cluster.spec["nodeSets"] = [node_set("next", 1)]
    cluster.converge()
    assert settings() == {}
    assert f'archived.{removed}, whose value is "false"' in events(cluster, "ArchivedSetting")
    engine.assert_every_document_is_there()
    assert json.loads(hints()) == {"service_accounts": False}

    assert condition(cluster.resource(), "Stalled") == {}
    cluster.spec["version"] = "8.19.0"
    cluster.apply()
    cluster.says("cannot be downgraded")
    assert condition(cluster.resource(), "Stalled")["status"] == "True"
    assert "disable-downgrade-validation" not in cluster.message()


def test_an_upgrade_that_the_engine_refuses_is_taken_back(cluster):
    cluster.start(node_set("main", 1), version="6.8.23", security={"enabled": False})
    cluster.engine.call("PUT", "/notes", {"settings": {"number_of_shards": 1, "number_of_replicas": 0}})
    cluster.engine.call("PUT", "/notes/_doc/1?refresh=true", {"tag": "1"})
    cluster.engine.documents["notes"] = {"1"}
    cluster.spec["version"] = "7.17.29"
    cluster.converge()

    # Version 8 cannot read an index of version 6. An engine that has the deprecation API says so beforehand.
    cluster.spec["version"] = ENGINE_VERSION
    cluster.apply()
    wait_for("a refusal", lambda: any(words in cluster.message() for words in ("keeps exiting", "critical issue")))
    cluster.annotations["drover.operator/ignore-deprecations"] = "true"
    cluster.apply()
    cluster.says("keeps exiting")

    cluster.spec["version"] = "7.17.29"
    cluster.apply()
    cluster.says("eck.k8s.elastic.co/disable-downgrade-validation=true")
    cluster.annotations["eck.k8s.elastic.co/disable-downgrade-validation"] = "true"
    cluster.converge()
    cluster.engine.assert_every_document_is_there()
