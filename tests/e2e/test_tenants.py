"""Consent between namespaces. Trust and logins are in Secrets, so no engine has to run."""

import base64

import pytest
from cluster import node_set
from conftest import in_new_namespace
from kube import condition, kubectl, objects, operator_flags, wait_for

CONSENT = "drover.operator/allow-refs-from"


def apply_without_pods(cluster):
    group = node_set("main", 1)
    group["podTemplate"]["spec"]["nodeSelector"] = {"example.com/none": "true"}
    cluster.spec["nodeSets"] = [group]
    cluster.apply()


def value(cluster, suffix, key):
    return base64.b64decode(cluster.get(f"secret/herd-es-{suffix}")["data"].get(key, "")).decode()


def trusted_cas(cluster):
    return value(cluster, "main-es-transport-certs", "ca.crt").count("BEGIN CERTIFICATE")


def has_user(cluster, name):
    return f"{name}:" in value(cluster, "xpack-file-realm", "users")


def access(host, guest):
    """Whether the guest's nodes are trusted, and whether its Beats can log in."""
    return trusted_cas(host) == 2, has_user(host, f"{guest.namespace}.herd.monitoring")


def grants(host):
    return objects(host.namespace, "secrets", "-l", "common.k8s.elastic.co/type in (user,remote-ca)")


def message(cluster, kind):
    return condition(cluster.resource(), kind).get("message", "")


def wait_until_let_in(host, guest):
    wait_for("trust and a login", lambda: access(host, guest) == (True, True), seconds=30)


def wait_until_shut_out(host, guest):
    wait_for("trust and the login to end", lambda: access(host, guest) == (False, False), seconds=30)
    wait_for("the status to trust nobody", lambda: not message(host, "TrustsOthers"), seconds=30)


@pytest.fixture
def host(cluster):
    apply_without_pods(cluster)
    wait_for("its certificates", lambda: trusted_cas(cluster) == 1, seconds=30)
    return cluster


@pytest.fixture
def guest(host):
    with in_new_namespace() as guest:
        reference = {"name": "herd", "namespace": host.namespace}
        guest.spec["remoteClusters"] = [{"name": "far", "elasticsearchRef": reference}]
        guest.spec["monitoring"] = {"metrics": {"elasticsearchRefs": [reference]}}
        apply_without_pods(guest)
        yield guest


@pytest.fixture
def invited(host, guest):
    host.annotations[CONSENT] = f"another-team, {guest.namespace}"
    host.apply()
    wait_until_let_in(host, guest)
    return guest


def test_nothing_crosses_a_namespace_without_consent(host, guest):
    host.annotations[CONSENT] = "another-team"
    host.apply()
    wait_for("a warning", lambda: f"{CONSENT}={guest.namespace}" in message(guest, "Warnings"), seconds=30)
    assert access(host, guest) == (False, False)
    assert grants(host) == []
    assert trusted_cas(guest) == 1
    assert value(guest, "monitoring-internal", "metricbeat.yml") == ""


def test_the_host_lists_who_it_trusts_until_the_consent_ends(host, invited):
    listed = [f"{invited.namespace}/herd (by its {field})" for field in ("remoteClusters", "monitoring")]
    wait_for("the list", lambda: all(each in message(host, "TrustsOthers") for each in listed), seconds=30)
    wait_for("an Event", lambda: objects(host.namespace, "events", "--field-selector=reason=TrustChanged"), seconds=30)

    # A guest that Drover leaves alone cannot delete what it wrote.
    invited.annotations["drover.operator/managed"] = "false"
    invited.apply()
    del host.annotations[CONSENT]
    host.apply()
    wait_until_shut_out(host, invited)
    wait_for("the guest's Secrets to go", lambda: not grants(host), seconds=30)


def test_consent_can_be_withdrawn_from_an_invalid_resource(host, invited):
    del host.annotations[CONSENT]
    host.spec["nodeSets"][0]["config"]["node.name"] = "refused"
    host.apply()
    wait_for("a refusal", lambda: host.resource()["status"]["phase"] == "Invalid", seconds=30)
    wait_until_shut_out(host, invited)


def test_trust_ends_with_the_reference_and_with_the_guest(host, invited):
    invited.annotations["drover.operator/managed"] = "false"
    del invited.spec["remoteClusters"]
    invited.apply()
    wait_for("only the login to stay", lambda: access(host, invited) == (False, True), seconds=30)
    invited.delete()
    wait_until_shut_out(host, invited)
    wait_for("the guest's Secrets to go", lambda: not grants(host), seconds=30)


@pytest.mark.slow
@pytest.mark.alone
def test_same_namespace_refs_ends_what_was_allowed_before(host, invited):
    with operator_flags("--same-namespace-refs"):
        wait_until_shut_out(host, invited)


def test_a_login_ends_when_its_secret_loses_the_cluster_label(host):
    labels = {"elasticsearch.k8s.elastic.co/cluster-name": "herd", "common.k8s.elastic.co/type": "user"}
    host.put_secret("app", labels, name="app", passwordHash="{PLAIN}x", userRoles="superuser")
    wait_for("the login", lambda: has_user(host, "app"), seconds=30)
    kubectl("-n", host.namespace, "label", "secret", "app", "elasticsearch.k8s.elastic.co/cluster-name-")
    wait_for("the login to end", lambda: not has_user(host, "app"), seconds=30)


def test_a_ca_that_eck_copied_from_another_namespace_needs_consent_too(host, guest):
    labels = {
        "elasticsearch.k8s.elastic.co/cluster-name": "herd",
        "common.k8s.elastic.co/type": "remote-ca",
        "elasticsearch.k8s.elastic.co/remote-cluster-namespace": "elsewhere",
    }
    ca = wait_for("a CA", lambda: value(guest, "transport-certs-public", "ca.crt"), seconds=30)
    host.put_secret("copied", labels, **{"ca.crt": ca})
    wait_for("a warning", lambda: f"{CONSENT}=elsewhere" in message(host, "Warnings"), seconds=30)
    assert trusted_cas(host) == 1
    host.annotations[CONSENT] = "elsewhere"
    host.apply()
    wait_for("trust", lambda: trusted_cas(host) == 2, seconds=30)
