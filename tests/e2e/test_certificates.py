"""Renewals and a change of CA on a running cluster."""

import contextlib
import os
import signal
import subprocess
import time

import pki
import pytest
from kube import condition, kubectl, operator_flags, uids, wait_for

pytestmark = pytest.mark.slow


def served(cluster):
    """The serial numbers of the transport certificate that each node has loaded."""
    return {pod["metadata"]["name"]: pki.served_serial(pod["status"]["podIP"]) for pod in cluster.pods()}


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


@pytest.mark.usefixtures("lab")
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
