"""Renewals and changes of CA, and the Services that certificates name."""

import contextlib
import os
import signal
import subprocess
import time
from ssl import cert_time_to_seconds

import pki
import pytest
from cluster import Roll, node_set
from kube import condition, kubectl, objects, operator_flags, uids, wait_for

EXPIRY = "drover_cluster_certificate_expiry_timestamp_seconds{}"


def served(cluster, port=9300):
    """The serial numbers of the certificate that each node has loaded."""
    return {pod["metadata"]["name"]: pki.served_serial(pod["status"]["podIP"], port) for pod in cluster.pods()}


@contextlib.contextmanager
def kubelet_stopped(node):
    """For less long than it takes Kubernetes to call the Node unready."""
    command = f"^kubelet --config {os.environ['LAB_STATE']}/{node}/kubelet.yaml"
    pid = int(subprocess.run(["pgrep", "-f", command], capture_output=True, text=True, check=True).stdout)
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


@pytest.mark.slow
@pytest.mark.usefixtures("lab")
@pytest.mark.alone
def test_two_renewals_and_a_new_ca_make_no_node_leave(cluster):
    engine = cluster.engine
    with operator_flags("--cert-validity=10m", "--ca-cert-validity=10m", "--cert-rotate-before=6m"):
        cluster.start_with_documents()
        pods, serials = uids(cluster.pods()), [served(cluster)]

        def history():
            logs = kubectl("-n", cluster.namespace, "logs", "-l", "common.k8s.elastic.co/type", "--tail=-1")
            return [line for line in logs.splitlines() if "node-left" in line or "master node changed" in line]

        before = history()
        for _ in range(2):
            wait_for("a renewal", lambda: not set(served(cluster).values()) & set(serials[-1].values()), seconds=420)
            serials.append(served(cluster))
            engine.assert_every_document_is_there()

        # One pod gets its Secret late: its kubelet is stopped, which leaves the pod running.
        late = cluster.pods()[-1]
        old_certificate = engine.secret("main-es-transport-certs", "tls.crt")
        ca, key = pki.issue("/CN=the-users-ca")
        cluster.put_secret("mine", **{"ca.crt": ca, "ca.key": key})
        cluster.spec["transport"] = {"tls": {"certificate": {"secretName": "mine"}}}
        with kubelet_stopped(late["spec"]["nodeName"]):
            cluster.apply()
            wait_for("both CAs", lambda: ca in engine.secret("main-es-transport-certs", "ca.crt"), seconds=10)
            cluster.refresh_volumes()
            waiting = f"{late['metadata']['name']} to trust"
            wait_for(waiting, lambda: waiting in condition(cluster.resource(), "Ready")["message"], seconds=20)
            time.sleep(6)
            assert engine.secret("main-es-transport-certs", "tls.crt") == old_certificate
        wait_for("the old CA to be dropped", lambda: cluster.refresh_volumes() or cluster.is_done(), seconds=120)

        assert engine.secret("main-es-transport-certs", "ca.crt") == ca
        assert "the-users-ca" in pki.field(engine.secret("main-es-transport-certs", "tls.crt"), "issuer")
        assert uids(cluster.pods()) == pods
        assert history() == before

        # Connections that were open prove nothing about new ones.
        kubectl("-n", cluster.namespace, "delete", "pod", "herd-es-main-0")
        wait_for("the node to join again", lambda: len(engine.node_settings()) == 3 and cluster.is_done())
        engine.assert_every_document_is_there()


def event_reasons(cluster):
    return [event["reason"] for event in objects(cluster.namespace, "events")]


def rotate(cluster, purpose, meanwhile=lambda: None):
    """Deletes a CA's Secret and waits for Ready, which must be false by the time that the Secret is back."""
    name = f"secret/herd-es-{purpose}-ca-internal"
    old = cluster.get(name)["metadata"]["uid"]
    kubectl("-n", cluster.namespace, "delete", name)
    wait_for("a new CA", lambda: cluster.get(name)["metadata"]["uid"] != old, seconds=30)
    ready = condition(cluster.resource(), "Ready")
    assert (ready["status"], ready["reason"]) == ("False", "ReplacingCA")
    wait_for("the change to end", lambda: meanwhile() or cluster.refresh_volumes() or cluster.is_done(), seconds=1200)

    certs, port = ("http-certs-internal", 9200) if purpose == "http" else ("main-es-transport-certs", 9300)
    secret = cluster.engine.secret
    ca = secret(f"{purpose}-ca-internal", "tls.crt")
    assert secret(certs, "ca.crt") == secret(f"{purpose}-certs-public", "ca.crt") == ca
    assert secret(certs, "tls.crt").endswith(ca)
    assert set(served(cluster, port).values()) == {pki.field(secret(certs, "tls.crt"), "serial")}


@pytest.mark.slow
@pytest.mark.usefixtures("lab")
@pytest.mark.parametrize("distribution", ["elasticsearch", "opensearch"])
def test_deleting_its_secret_replaces_each_ca_with_no_restart(cluster, distribution):
    group = node_set("main", 2)
    if distribution == "opensearch":
        cluster.use_opensearch(group)
    cluster.start(group)
    cluster.engine.fill("replicated", shards=1, replicas=1)
    pods = uids(cluster.pods())

    rotate(cluster, "transport")
    rotate(cluster, "http")

    assert uids(cluster.pods()) == pods
    assert [event_reasons(cluster).count(reason) for reason in ("ReplacingCA", "ReplacedCA")] == [2, 2]
    assert "node-left" not in kubectl("-n", cluster.namespace, "logs", "-l", "common.k8s.elastic.co/type", "--tail=-1")
    cluster.engine.assert_every_document_is_there()


def expiry(cert):
    return cert_time_to_seconds(pki.field(cert, "enddate").removeprefix("notAfter="))


@pytest.mark.slow
@pytest.mark.usefixtures("lab")
@pytest.mark.alone
def test_nodes_that_do_not_reload_are_rolled_and_the_metric_shows_what_they_serve(cluster):
    """With this setting OpenSearch behaves as it always does before 2.19."""
    group = node_set("main", 2)
    group["config"]["plugins.security.ssl.certificates_hot_reload.enabled"] = False
    cluster.use_opensearch(group)
    with operator_flags("--cert-validity=48h"):
        cluster.start(group)
    cluster.engine.fill("replicated", shards=1, replicas=1)
    roll = Roll(cluster)

    # Under the default flags, certificates with two days left are due.
    cluster.says("loads them only as it starts")
    assert expiry(cluster.engine.secret("http-certs-internal", "tls.crt")) > time.time() + 300 * 86400
    time.sleep(5)
    assert float(cluster.metrics()[EXPIRY]) < time.time() + 2 * 86400

    wait_for("the roll to end", lambda: roll() or cluster.is_done(), seconds=600)
    assert len(roll.stopped) == 2
    for certs, port in ("http-certs-internal", 9200), ("main-es-transport-certs", 9300):
        assert set(served(cluster, port).values()) == {pki.field(cluster.engine.secret(certs, "tls.crt"), "serial")}
    assert float(cluster.metrics()[EXPIRY]) > time.time() + 300 * 86400
    cluster.engine.assert_every_document_is_there()


def apply_without_pods(cluster):
    group = node_set("main", 1)
    group["podTemplate"]["spec"]["nodeSelector"] = {"example.com/none": "true"}
    cluster.spec["nodeSets"] = [group]
    cluster.apply()
    wait_for("its pod", cluster.pods, seconds=30)


@pytest.mark.slow
@pytest.mark.alone
def test_an_invalid_resource_is_renewed_from_its_last_valid_spec(cluster):
    names = [{"dns": "search.example.com"}]
    cluster.spec["http"] = {"tls": {"selfSignedCertificate": {"subjectAltNames": names}}}
    with operator_flags("--cert-validity=48h"):
        apply_without_pods(cluster)
        cluster.spec["http"] = {"tls": {"selfSignedCertificate": {"disabled": True}}}
        cluster.spec["image"] = "a typo"
        cluster.apply()
        cluster.says("spec.image")

    def is_renewed(suffix):
        return expiry(cluster.engine.secret(suffix, "tls.crt")) > time.time() + 300 * 86400

    wait_for("a renewal", lambda: is_renewed("http-certs-public") and is_renewed("main-es-transport-certs"), seconds=60)
    assert "search.example.com" in pki.field(cluster.engine.secret("http-certs-public", "tls.crt"), "text")
    assert cluster.resource()["status"]["phase"] == "Invalid"


def test_a_service_stays_while_its_quota_has_no_room_for_the_new_one(cluster):
    here = ("-n", cluster.namespace)
    kubectl(*here, "create", "quota", "full", "--hard=services.loadbalancers=0")
    apply_without_pods(cluster)
    wait_for("the quota to count", lambda: cluster.get("quota/full").get("status", {}).get("used"), seconds=60)
    before = cluster.get("service/herd-es-transport")["metadata"]["uid"]

    cluster.spec["transport"] = {"service": {"spec": {"type": "LoadBalancer"}}}
    cluster.apply()
    wait_for("a warning", lambda: "exceeded quota" in condition(cluster.resource(), "Warnings").get("message", ""))
    assert cluster.get("service/herd-es-transport")["metadata"]["uid"] == before

    kubectl(*here, "delete", "quota", "full")
    wait_for("the change", lambda: cluster.get("service/herd-es-transport")["spec"]["type"] == "LoadBalancer")
