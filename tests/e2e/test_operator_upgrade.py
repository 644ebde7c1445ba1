"""This release takes over a change that the last release has begun."""

import pytest
from cluster import node_set
from commands import ROOT
from conftest import in_new_namespace
from kube import OPERATOR_NAMESPACE, OPERATOR_SELECTOR, install_operator, kubectl, objects, wait_for

RECOVERIES = "cluster.routing.allocation.node_concurrent_recoveries"


def journal(cluster):
    return cluster.resource()["status"]["journal"]


def settings(cluster):
    return cluster.engine.call("GET", "/_cluster/settings?flat_settings=true")


def stop_operator():
    kubectl("-n", OPERATOR_NAMESPACE, "scale", "deployment/drover", "--replicas=0")
    wait_for("Drover to stop", lambda: not objects(OPERATOR_NAMESPACE, "pods", "-l", OPERATOR_SELECTOR), seconds=60)


@pytest.mark.slow
@pytest.mark.alone
def test_a_drain_and_a_wave_of_the_last_release_are_finished(last_release, cluster):
    with in_new_namespace() as rolling:
        draining = cluster
        draining.spec["nodeSets"] = [node_set("main", 2)]
        rolling.spec["nodeSets"] = [node_set("edited", 2), node_set("other", 1)]
        for each in draining, rolling:
            each.apply()
        for each in draining, rolling:
            wait_for("the last release to be done", each.is_done, seconds=480)
            each.engine.fill("notes", shards=2, replicas=int(each is rolling))
            each.engine.wait_for_green()
        untouched = {"herd-es-main-0": draining.processes()["herd-es-main-0"]}
        before = rolling.processes()
        users_settings = [settings(each) for each in (draining, rolling)]

        draining.engine.call("PUT", "/_cluster/settings", {"persistent": {RECOVERIES: 0}})
        draining.spec["nodeSets"][0]["count"] = 1
        draining.apply()
        draining.says("Moving shards off herd-es-main-1")
        rolling.spec["nodeSets"][0]["config"]["node.attr.edited"] = "true"
        rolling.apply()
        wait_for("a wave", lambda: journal(rolling).get("wave", {}).get("pods"), seconds=120)
        stop_operator()
        (first,) = journal(rolling)["wave"]["pods"]
        assert "hold" in journal(rolling)
        assert journal(draining)["excluded"] == {"persistent": ["herd-es-main-1"]}

        install_operator("-f", ROOT / "deploy/drover.yaml")
        draining.engine.call("PUT", "/_cluster/settings", {"persistent": {RECOVERIES: None}})
        uids_seen = set()

        def is_done():
            uids_seen.update(pod["metadata"]["uid"] for pod in rolling.pods())
            return draining.is_done() and rolling.is_done()

        wait_for("both changes to end", is_done, seconds=480)
        after = rolling.processes()
        assert draining.processes() == untouched
        assert len(draining.claims()) == 1
        assert {name for name in before if after[name] != before[name]} == rolling.pod_names("edited", 2) >= {first}
        assert uids_seen <= {uid for uid, _ in (*before.values(), *after.values())}, "a pod was restarted twice"
        assert [settings(each) for each in (draining, rolling)] == users_settings
        for each in draining, rolling:
            each.engine.assert_every_document_is_there()
