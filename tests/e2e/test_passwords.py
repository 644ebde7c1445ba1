"""Changing passwords, and spec.auth, on both engines."""

import pytest
from cluster import node_set
from commands import ROOT
from kube import (
    KubectlError,
    condition,
    install_operator,
    is_serving,
    kubectl,
    objects,
    restart_operator,
    uids,
    wait_for,
)

SECURITY_API = "/_plugins/_security/api"
PROBE_SCRIPT = "/mnt/elastic-internal/scripts/readiness-probe-script.sh"
BUILT_IN = {"elastic": "elastic-user", "elastic-internal": "internal-users", "elastic-internal-probe": "internal-users"}


def statuses(cluster, user, password):
    """The HTTP statuses that the nodes give this login."""
    curl = ["curl", "--silent", "--insecure", "--config", "-", "--output", "/dev/null", "--write-out", "%{http_code}"]
    curl.append("https://127.0.0.1:9200/_cluster/health")
    login = f'user = "{user}:{password}"'
    return {
        int(kubectl("-n", cluster.namespace, "exec", "-i", pod, "-c", "elasticsearch", "--", *curl, stdin=login))
        for pod in uids(cluster.pods())
    }


def wait_for_status(cluster, user, password, status):
    cluster.refresh_volumes()
    wait_for(f"every node to answer {user} with {status}", lambda: statuses(cluster, user, password) == {status}, 150)


def passwords(cluster):
    return {user: cluster.engine.secret(suffix, user) for user, suffix in BUILT_IN.items()}


def event_reasons(cluster):
    return {event["reason"] for event in objects(cluster.namespace, "events")}


def rotate(cluster, meanwhile=lambda: None):
    """Deletes both Secrets. Once Ready is true again, every node must take the new passwords and no old one."""

    def is_done_with_every_pod_ready():
        assert all(map(is_serving, cluster.pods()))
        return cluster.is_done()

    old, running = passwords(cluster), cluster.processes()
    kubectl("-n", cluster.namespace, "delete", "secret", "herd-es-elastic-user", "herd-es-internal-users")
    wait_for("new Secrets", lambda: passwords(cluster), seconds=60)
    meanwhile()
    wait_for("the new passwords to be in effect", is_done_with_every_pod_ready, seconds=240)
    for user, password in passwords(cluster).items():
        assert statuses(cluster, user, password) == {200}, user
        assert statuses(cluster, user, old[user]) == {401}, user
    assert cluster.processes() == running
    assert {"NewPassword", "PasswordsChanged"} <= event_reasons(cluster)


def probe_passes_with_a_wrong_password(cluster, *variables):
    probe = ["env", "PROBE_PASSWORD_PATH=/etc/hostname", *variables, "bash", PROBE_SCRIPT]
    try:
        kubectl("-n", cluster.namespace, "exec", "herd-es-main-0", "-c", "elasticsearch", "--", *probe)
    except KubectlError as error:
        assert "401" in str(error)
        return False
    return True


def choose_password(cluster):
    old = cluster.engine.secret("elastic-user", "elastic")
    patch = '{"stringData": {"elastic": "chosen by hand\\n"}}'
    kubectl("-n", cluster.namespace, "patch", "secret", "herd-es-elastic-user", "-p", patch)
    wait_for_status(cluster, "elastic", "chosen by hand", 200)
    assert statuses(cluster, "elastic", old) == {401}
    wait_for("the resource to be Ready", cluster.is_done)


def define_ann(cluster, roles):
    cluster.put_secret("ann", username="ann", password="her password", roles="watcher")
    cluster.put_secret("roles", **{"roles.yml": roles})
    cluster.spec["auth"] = {"fileRealm": [{"secretName": "ann"}], "roles": [{"secretName": "roles"}]}


def spoil_and_delete_anns_secrets(cluster):
    def warnings():
        return condition(cluster.resource(), "Warnings").get("message", "")

    cluster.put_secret("roles", **{"roles.yml": "watcher:\n  clustr: [monitor]\n"})
    wait_for("a warning", lambda: "roles.yml, line 2" in warnings(), seconds=60)
    cluster.put_secret("ann", username="ann", password="her next password", roles="watcher")
    wait_for_status(cluster, "ann", "her next password", 200)  # without her role it would be 403
    kubectl("-n", cluster.namespace, "delete", "secret", "ann")
    wait_for_status(cluster, "ann", "her next password", 401)


@pytest.mark.slow
@pytest.mark.alone
def test_passwords_change_on_elasticsearch(cluster):
    define_ann(cluster, "\ufeffwatcher:\r\n  cluster: [monitor]\r\n")
    cluster.start(node_set("main", 2))
    assert statuses(cluster, "ann", "her password") == {200}
    rotate(cluster, meanwhile=restart_operator)
    choose_password(cluster)
    spoil_and_delete_anns_secrets(cluster)


def add_bob_through_the_api(cluster):
    cluster.engine.call("PUT", f"{SECURITY_API}/roles/bobs", {"cluster_permissions": ["cluster_monitor"]})
    user = {"password": "Added-by-4-person!", "opendistro_security_roles": ["bobs"]}
    cluster.engine.call("PUT", f"{SECURITY_API}/internalusers/bob", user)
    return user["password"]


@pytest.mark.slow
@pytest.mark.alone
def test_passwords_change_on_opensearch_and_users_of_the_api_stay(cluster):
    cluster.use_opensearch(node_set("main", 2))
    cluster.converge()
    assert probe_passes_with_a_wrong_password(cluster)
    assert not probe_passes_with_a_wrong_password(cluster, "TMPDIR=/never-ready")
    bobs_password = add_bob_through_the_api(cluster)
    define_ann(cluster, "watcher:\n  cluster_permissions: [cluster_monitor]\n")
    cluster.converge()
    wait_for("the users", lambda: condition(cluster.resource(), "UsersApplied").get("status") == "True", seconds=60)
    wait_for_status(cluster, "ann", "her password", 200)
    rotate(cluster, meanwhile=restart_operator)
    choose_password(cluster)
    spoil_and_delete_anns_secrets(cluster)

    cluster.delete()
    cluster.converge()
    rotate(cluster)
    assert statuses(cluster, "bob", bobs_password) == {200}


@pytest.mark.slow
@pytest.mark.usefixtures("last_release")
@pytest.mark.alone
def test_passwords_change_on_an_opensearch_cluster_of_the_last_release(cluster):
    cluster.use_opensearch(node_set("main", 1))
    cluster.spec["version"] = "2.19.1"
    cluster.apply()
    wait_for("the last release to be done", cluster.is_done, seconds=480)
    bobs_password = add_bob_through_the_api(cluster)
    running = cluster.processes()

    install_operator("-f", ROOT / "deploy/drover.yaml")
    wait_for("the password history", lambda: cluster.get("secret/herd-es-passwords-internal"), seconds=60)
    rotate(cluster)
    assert statuses(cluster, "bob", bobs_password) == {200}
    assert cluster.processes() == running
