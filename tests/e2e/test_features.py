"""ECK's optional fields, on two one-node clusters."""

import json

import pki
import pytest
from cluster import node_set
from conftest import in_new_namespace
from kube import KubectlError, condition, kubectl, objects, uids, wait_for

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def near(module_cluster):
    module_cluster.put_secret("settings", **{"left-out": "x", "k": "x"})
    module_cluster.put_secret("herd-es-elastic-user", elastic="chosen-beforehand")
    entries = [{"key": "k", "path": "bootstrap.password"}]
    module_cluster.put_secret("reloadable", **{"cluster.remote.first.credentials": "a2V5"})
    sources = [{"secretName": "settings", "entries": entries}, {"secretName": "reloadable"}]
    module_cluster.start(node_set("main", 1), secureSettings=sources, remoteClusterServer={"enabled": True})
    return module_cluster


def keystore(cluster):
    tool = ["bin/elasticsearch-keystore", "list"]
    return set(kubectl("-n", cluster.namespace, "exec", "herd-es-main-0", "-c", "elasticsearch", "--", *tool).split())


def eventually(cluster, what, check):
    wait_for(what, lambda: cluster.refresh_volumes() or check(), seconds=240)


def test_a_password_that_was_there_first_is_kept(near):
    assert near.engine.send("GET", "/_cluster/health", password="chosen-beforehand")[0] == 200


def test_the_remote_cluster_server_listens(near):
    assert near.get("service/herd-es-remote-cluster")["spec"]["ports"][0]["port"] == 9443
    (node,) = near.engine.call("GET", "/_nodes/remote_cluster_server")["nodes"].values()
    assert node["remote_cluster_server"]["publish_address"].endswith(":9443")


def test_a_reloadable_secure_setting_restarts_nothing(near):
    pods = uids(near.pods())
    assert keystore(near) == {"keystore.seed", "bootstrap.password", "cluster.remote.first.credentials"}
    near.engine.call("PUT", "/_cluster/settings", {"persistent": {"cluster.remote.second.seeds": "127.0.0.1:9443"}})
    assert "cluster_credentials" not in near.engine.call("GET", "/_remote/info")["second"]

    near.put_secret("reloadable", **{"cluster.remote.second.credentials": "a2V5"})
    eventually(near, "a reload", lambda: "cluster_credentials" in near.engine.call("GET", "/_remote/info")["second"])
    assert "cluster.remote.first.credentials" not in keystore(near)
    assert uids(near.pods()) == pods


def test_the_users_http_certificate_is_served_with_no_restart(near):
    pods = uids(near.pods())
    ca = pki.issue("/CN=the-users-ca")
    cert, key = pki.issue("/CN=search", f"subjectAltName=DNS:herd-es-http.{near.namespace}.svc", issuer=ca)
    near.spec["http"] = {"tls": {"certificate": {"secretName": "mine"}}}
    assert "Secret mine does not exist" in near.plan(exits=(3,))["blocker"]["message"]
    near.apply()
    wait_for("the resource to be Ready", near.is_done)
    assert "Secret mine does not exist" in condition(near.resource(), "Warnings")["message"]

    near.put_secret("mine", **{"tls.crt": cert, "tls.key": key, "ca.crt": ca[0]})
    wait_for("the CA to be published", lambda: near.engine.secret("http-certs-public", "ca.crt") == ca[0], seconds=30)
    eventually(near, "the certificate", lambda: near.engine.call("GET", "/_cluster/health"))
    assert uids(near.pods()) == pods


def test_a_remote_cluster_is_trusted_searched_and_dropped(near):
    with in_new_namespace() as far:
        far.annotations["drover.operator/allow-refs-from"] = near.namespace
        far.start(node_set("main", 1))
        far.engine.fill("distant", shards=1, replicas=0)
        far.engine.call("POST", "/_refresh")
        with near.reverted():
            near.spec["remoteClusters"] = [
                {"name": "far", "elasticsearchRef": {"name": "herd", "namespace": far.namespace}}
            ]
            near.converge()

            def count():
                far.refresh_volumes()
                status, text = near.engine.send("GET", "/far:distant/_count", password="chosen-beforehand")
                return status == 200 and json.loads(text)["count"] == 200

            eventually(near, "a search across clusters", count)
        assert "far" not in near.engine.call("GET", "/_remote/info")
        assert objects(far.namespace, "secrets", "-l", "common.k8s.elastic.co/type=remote-ca") == []


def test_another_secure_setting_restarts_and_client_certificates_keep_drover_in(near):
    pods = uids(near.pods())
    near.put_secret("settings", k="y")
    wait_for("a restart", lambda: near.resource()["status"].get("inProgressOperations", {}).get("upgrade"), seconds=30)
    near.spec["http"]["tls"]["client"] = {"authentication": True}
    near.converge()
    assert uids(near.pods()) != pods
    certs = "/usr/share/elasticsearch/config/transport-certs"
    near.engine.options = ["--cert", f"{certs}/tls.crt", "--key", f"{certs}/tls.key"]
    assert near.engine.call("GET", "/_cluster/health")["number_of_nodes"] == 1
    near.engine.options = []
    with pytest.raises(KubectlError, match=r"curl: \((35|52|55|56)\)"):
        near.engine.call("GET", "/_cluster/health")


def test_tls_is_switched_off_and_a_beat_is_given_a_login(near):
    # The lab has no Beats, so the sidecar runs the engine's image and only its config is tried.
    image = near.pods()[0]["spec"]["containers"][0]["image"]
    near.spec["nodeSets"][0]["podTemplate"]["spec"]["containers"].append({"name": "metricbeat", "image": image})
    near.spec["monitoring"] = {"metrics": {"elasticsearchRefs": [{"name": "herd"}]}}
    near.spec["http"] = {"tls": {"selfSignedCertificate": {"disabled": True}}}
    del near.spec["secureSettings"]
    near.converge()

    assert near.resource()["status"]["monitoringAssociationStatus"] == {f"{near.namespace}/herd": "Established"}
    unused = {"Secret/herd-es-keystore-internal", "Secret/herd-es-http-certs-public"}
    wait_for("unused Secrets to go", lambda: not unused & set(near.owned()), seconds=30)
    user = f"{near.namespace}.herd.monitoring"
    password = near.engine.secret("monitoring-internal", user)
    wait_for(
        "plain HTTP in the Beat's config",
        lambda: "http://herd-es-http" in near.engine.secret("monitoring-internal", "metricbeat.yml"),
        seconds=30,
    )
    login = {"user": user, "password": password, "tls": False}
    eventually(near, "the Beat's login", lambda: near.engine.send("PUT", "/metricbeat-1", **login)[0] == 200)
