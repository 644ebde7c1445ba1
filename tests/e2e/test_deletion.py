"""What outlives a resource, the CRD and an upgrade of Drover, and claims that Drover did not make."""

import json

import pytest
from cluster import node_set, with_storage
from commands import ROOT, drover
from conftest import in_new_namespace
from kube import OPERATOR_NAMESPACE, condition, install_operator, kubectl, objects, uids, wait_for


def test_a_misspelt_storage_class_does_not_outlive_its_resource(cluster):
    def classes():
        return [claim["spec"]["storageClassName"] for claim in cluster.claims()]

    cluster.spec["nodeSets"] = [with_storage(node_set("main", 1), "standrad")]
    cluster.apply()
    wait_for("the claim", lambda: classes() == ["standrad"], seconds=60)
    cluster.delete()
    with_storage(cluster.spec["nodeSets"][0], "still-missing")
    cluster.apply()
    wait_for("a claim of the new class", lambda: classes() == ["still-missing"], seconds=60)


def test_no_cluster_is_created_in_the_namespace_that_goes_with_drover(cluster):
    here = ("-n", OPERATOR_NAMESPACE)
    cluster.spec["nodeSets"] = [node_set("main", 1)]
    kubectl(*here, "apply", "-f", "-", stdin=cluster.manifest())
    try:
        ready = wait_for("a status", lambda: condition(objects(OPERATOR_NAMESPACE, "elasticsearch")[0], "Ready"), 30)
        assert ready["reason"] == "Invalid"
        assert ready["message"].startswith("metadata.namespace:")
        assert objects(OPERATOR_NAMESPACE, "statefulsets,secrets") == []
    finally:
        kubectl(*here, "delete", "elasticsearch", cluster.name)


@pytest.mark.slow
def test_the_users_claims_are_adopted_and_one_named_in_the_pod_template_is_not(cluster):
    here = ("-n", cluster.namespace)
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    for name in "elasticsearch-data-herd-es-main-0", "scratch-herd-es-main-0":
        claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": spec}
        kubectl(*here, "create", "-f", "-", stdin=json.dumps(claim))
    group = with_storage(node_set("main", 1), "standard", "2Gi")
    volume = {"name": "scratch", "persistentVolumeClaim": {"claimName": "scratch-herd-es-main-0"}}
    group["podTemplate"]["spec"]["volumes"] = [volume]
    cluster.start(group)

    data, scratch = cluster.claims()
    assert data["status"]["capacity"]["storage"] == "2Gi"
    assert "labels" not in scratch["metadata"]
    assert "2Gi" in drover("status", cluster.name, *here).stdout


def identity(cluster):
    engine = cluster.engine
    authorities = [engine.secret(f"{layer}-certs-public", "ca.crt") for layer in ("http", "transport")]
    return engine.secret("elastic-user", "elastic"), authorities, uids(cluster.claims()), engine.lasting_state()


@pytest.mark.slow
@pytest.mark.alone
def test_clusters_of_the_last_release_outlive_an_upgrade_and_the_install_file(last_release, cluster):
    with in_new_namespace() as opensearch:
        clusters = cluster, opensearch
        cluster.spec["nodeSets"] = [node_set("main", 2)]
        cluster.put_secret("settings", **{"bootstrap.password": "needs-a-restart"})
        cluster.spec["secureSettings"] = [{"secretName": "settings"}]
        opensearch.use_opensearch(node_set("main", 1))
        for each in clusters:
            each.apply()
        for each in clusters:
            wait_for("the last release to be done", each.is_done, seconds=480)
            each.engine.fill("notes", shards=2, replicas=0)
            assert set(each.deleted_with_resource()) == each.lasting_names() - {"Secret/herd-es-passwords-internal"}
        before = [identity(each) for each in clusters]
        running = [each.processes() for each in clusters]

        install_operator("-f", ROOT / "deploy/drover.yaml")
        for each in clusters:
            wait_for("the owners to go", lambda each=each: not each.deleted_with_resource(), seconds=60)
            each.converge()
            each.engine.assert_every_document_is_there()
        assert [each.processes() for each in clusters] == running

        kubectl("delete", "-f", ROOT / "deploy/drover.yaml")
        for each in clusters:
            wait_for("the pods to go", lambda each=each: not each.pods(), seconds=240)
            assert "herd" in drover("status", "-n", each.namespace).stdout
        install_operator("-f", ROOT / "deploy/drover.yaml")
        for each in clusters:
            each.converge()
            each.engine.assert_every_document_is_there()
        assert [identity(each) for each in clusters] == before
