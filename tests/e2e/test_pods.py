"""Pod templates and Services against the real API server and kubelet."""

import json

import pytest
from cluster import node_set
from commands import ROOT
from kube import OPERATOR_NAMESPACE, install_operator, kubectl, operator_flags, wait_for, wait_for_operator

pytestmark = pytest.mark.slow

OPENSHIFT_USER = 1000650000


def engine_of(group):
    return group["podTemplate"]["spec"]["containers"][0]


@pytest.mark.alone
def test_respelling_restarts_no_pod_of_the_last_release(last_release, cluster):
    group = node_set("solo", 1)
    engine_of(group)["resources"]["limits"] = {"cpu": "2000m"}
    cluster.spec.update(nodeSets=[group], security={"enabled": False})
    cluster.apply()
    wait_for("the resource to be Ready", cluster.is_done, seconds=480)
    before = cluster.processes()

    install_operator("-f", ROOT / "deploy/drover.yaml")
    wait_for("the record of revisions", lambda: f"ConfigMap/{cluster.name}-es-revisions" in cluster.owned())
    cluster.converge()
    assert cluster.processes() == before

    del engine_of(group)["resources"]["limits"]
    group["resources"] = {"limits": {"cpu": 2}}
    group["podTemplate"]["spec"].update(tolerations=[], dnsPolicy="ClusterFirst")
    cluster.converge()
    assert cluster.processes() == before


def test_a_version_whose_readiness_port_is_only_on_loopback_becomes_ready(cluster):
    cluster.start(node_set("solo", 1), version="8.6.2")
    (pod,) = cluster.pods()
    assert "exec" in pod["spec"]["containers"][0]["readinessProbe"]


def test_a_service_is_made_again_and_holds_nothing_up(cluster):
    group = node_set("solo", 1)
    engine_of(group)["env"] += [
        {"name": "WHO", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
        {"name": "WHO", "value": "pod $(WHO)"},
        {"name": "ES_JAVA_OPTS", "value": "$(ES_JAVA_OPTS) -Dherd=1"},
    ]
    spec = {"type": "LoadBalancer", "ports": [{"name": "web", "port": 80}]}
    cluster.start(group, security={"enabled": False}, http={"service": {"spec": spec}})
    seen = kubectl("-n", cluster.namespace, "exec", f"{cluster.name}-es-solo-0", "--", "env").splitlines()
    assert {f"WHO=pod {cluster.name}-es-solo-0", "ES_JAVA_OPTS=-Xms256m -Xmx256m -Dherd=1"} <= set(seen)

    def service():
        return cluster.get(f"service/{cluster.name}-es-http")

    first = service()["spec"]
    assert first["ports"][0]["targetPort"] == 9200
    spec["ports"][0]["nodePort"] = first["ports"][0]["nodePort"]
    spec["clusterIP"] = first["clusterIP"]
    for name in ("example.test/one", "example.test/two", None):
        spec.pop("loadBalancerClass", None)
        spec.update({"loadBalancerClass": name} if name else {})
        cluster.converge()
        assert service()["spec"].get("loadBalancerClass") == name

    network, last = first["clusterIP"].rsplit(".", 1)
    spec["clusterIP"] = f"{network}.{int(last) % 200 + 20}"
    cluster.converge()
    assert service()["spec"]["clusterIP"] == spec["clusterIP"]

    # The API server refuses this Service. The old one stays, and the new group comes all the same.
    uid = service()["metadata"]["uid"]
    spec["loadBalancerClass"] = "not a name"
    cluster.spec["nodeSets"].append(node_set("extra", 0))
    group["config"]["node.attr.mark"] = "new"
    cluster.apply()
    cluster.says("loadBalancerClass")
    assert f"StatefulSet/{cluster.name}-es-extra" in cluster.owned()
    assert [node["node.attr.mark"] for node in cluster.engine.node_settings().values()] == ["new"]
    assert service()["metadata"]["uid"] == uid


@pytest.mark.alone
def test_the_operator_runs_as_a_user_that_openshift_assigns(cluster):
    def run_as(user):
        patch = {"spec": {"template": {"spec": {"securityContext": {"runAsUser": user}}}}}
        kubectl("-n", OPERATOR_NAMESPACE, "patch", "deployment", "drover", "--type=merge", "-p", json.dumps(patch))
        wait_for_operator()

    installed = json.loads(kubectl("-n", OPERATOR_NAMESPACE, "get", "deployment", "drover", "-o", "json"))
    assert not {"runAsUser", "runAsGroup"} & installed["spec"]["template"]["spec"]["securityContext"].keys()
    group = node_set("solo", 1)
    group["podTemplate"]["spec"]["nodeSelector"] = {"no-such": "node"}
    cluster.spec["nodeSets"] = [group]
    try:
        run_as(OPENSHIFT_USER)
        with operator_flags("--set-default-security-context=auto-detect"):
            cluster.apply()
            (pod,) = wait_for("a pod", cluster.pods, seconds=60)
    finally:
        run_as(None)
    assert "fsGroup" not in pod["spec"]["securityContext"]
