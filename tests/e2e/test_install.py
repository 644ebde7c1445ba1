"""Each way to install Drover. One cluster runs through them all, and none of its pods may notice."""

import json
import os

import pytest
from cluster import node_set
from commands import ROOT, run
from kube import OPERATOR_NAMESPACE, condition, install_operator, kubectl, objects, uids, wait_for, wait_for_operator

pytestmark = [pytest.mark.slow, pytest.mark.alone]

CHART = ("drover", "deploy/helm/drover", "--namespace", OPERATOR_NAMESPACE, "--create-namespace")
ACCOUNT = f"system:serviceaccount:{OPERATOR_NAMESPACE}:drover"


def remove_manifest():
    kubectl("delete", "--ignore-not-found", "-f", ROOT / "deploy/operator.yaml")


def what_runs(cluster):
    restarts = [each["restartCount"] for pod in cluster.pods() for each in pod["status"]["containerStatuses"]]
    sets = [each["metadata"]["generation"] for each in objects(cluster.namespace, "statefulsets")]
    return uids(cluster.pods()), restarts, sets, uids(cluster.claims())


def assert_runs_a_cluster(cluster):
    cluster.start(node_set("solo", 1))
    cluster.engine.fill("notes", shards=1, replicas=0)
    cluster.engine.assert_every_document_is_there()


@pytest.fixture(scope="module")
def existing_cluster(module_cluster):
    """It is made by the Drover that the manifest installed, which is put back in the end."""
    assert_runs_a_cluster(module_cluster)
    yield module_cluster
    remove_manifest()
    install_operator("-f", ROOT / "deploy/drover.yaml")


@pytest.fixture(autouse=True)
def existing_cluster_is_left_alone(existing_cluster):
    before = what_runs(existing_cluster)
    remove_manifest()
    yield
    assert what_runs(existing_cluster) == before
    existing_cluster.engine.assert_every_document_is_there()


def test_kustomize(cluster):
    install_operator("-k", ROOT / "deploy")
    assert_runs_a_cluster(cluster)


def test_helm_installs_upgrades_and_keeps_the_crd(cluster):
    run("helm", "install", *CHART, "--take-ownership", "--force-conflicts")
    wait_for_operator()
    assert_runs_a_cluster(cluster)
    before = what_runs(cluster)

    run("helm", "upgrade", *CHART, "--set", "logFormat=json")
    wait_for_operator()

    def log():
        return [
            json.loads(line) for line in kubectl("-n", OPERATOR_NAMESPACE, "logs", "deployment/drover").splitlines()
        ]

    key = f"{cluster.namespace}/herd"
    wait_for("its log", lambda: any(line.get("cluster") == key and "Ready" in line["message"] for line in log()), 60)
    run("helm", "uninstall", "drover", "--namespace", OPERATOR_NAMESPACE, "--wait")
    assert cluster.is_done()
    assert what_runs(cluster) == before


def assert_no_cluster_wide_right():
    bindings = json.loads(kubectl("get", "clusterrolebindings", "-o", "json"))["items"]
    assert not [each for each in bindings for subject in each.get("subjects", []) if subject["name"] == "drover"]
    assert run("kubectl", "auth", "can-i", "get", "nodes", "--as", ACCOUNT, exits=(1,)).stdout == "no\n"


def test_helm_with_roles_only_says_what_it_gives_up(cluster):
    notes = run("helm", "install", *CHART, "--set", f"installCRD=false,namespaces={{{cluster.namespace}}}").stdout
    wait_for_operator()
    assert "lostNodeTimeout" in notes
    assert_no_cluster_wide_right()
    assert_runs_a_cluster(cluster)

    cluster.spec["nodeSets"].append(node_set("zoned", 1) | {"zoneAwareness": {}})
    cluster.apply()
    wait_for("the status to say why", lambda: "may not read Nodes" in condition(cluster.resource(), "Ready")["message"])
    run("helm", "uninstall", "drover", "--namespace", OPERATOR_NAMESPACE, "--wait")


def test_kustomize_with_roles_only(cluster, tmp_path):
    base = os.path.relpath(ROOT / "deploy/namespaced", tmp_path)
    (tmp_path / "kustomization.yaml").write_text(json.dumps({"namespace": cluster.namespace, "resources": [base]}))
    kubectl("apply", "--server-side", "-k", tmp_path)
    assert_no_cluster_wide_right()
    cluster.start(node_set("solo", 1))
    assert cluster.status()["shards"]["unassigned"] == 0


def test_the_archive_builds_and_installs_a_kubectl_plugin(existing_cluster, tmp_path):
    run("make", "dist", f"BUILD={tmp_path}")
    (archive,) = tmp_path.glob("drover-*.tar.gz")
    run("tar", "-xf", archive, "-C", tmp_path)
    where = ("PREFIX=/opt/herd", f"DESTDIR={tmp_path}/root")
    source = archive.with_name(archive.name.removesuffix(".tar.gz"))
    run("make", "--jobs=2", "install", "BUILD=build", *where, cwd=source)

    env = os.environ | {"PATH": f"{tmp_path}/root/opt/herd/bin:{os.environ['PATH']}"}
    assert (
        "herd-es-solo-0" in run("kubectl", "drover", "status", "herd", "-n", existing_cluster.namespace, env=env).stdout
    )
    assert (
        "herd\n"
        in run("kubectl", "__complete", "drover", "status", "-n", existing_cluster.namespace, "", env=env).stdout
    )
    run("make", "uninstall", *where, cwd=source)
    assert [path for path in (tmp_path / "root").rglob("*") if not path.is_dir()] == []
