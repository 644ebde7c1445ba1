"""One OpenSearch node with security on."""

import pytest
from cluster import node_set
from kube import KubectlError

SECURITY_API = "/_plugins/_security/api"
CURL_EMPTY_REPLY, CURL_RESET = 52, 56


@pytest.mark.slow
def test_opensearch_has_tls_logins_and_its_predefined_roles(cluster):
    group = node_set("main", 1)
    group["config"]["plugins.security.nodes_dn"] = "CN=elsewhere"
    cluster.use_opensearch(group)
    cluster.converge()
    engine = cluster.engine

    # This request checks the certificate against the published CA and the Service's name.
    assert engine.call("GET", "/_plugins/_security/authinfo")["user_name"] == "elastic"
    assert engine.send("GET", "/")[0] == 401
    assert engine.send("GET", "/", password="not the password")[0] == 401
    assert engine.send("GET", "/", user="admin", password="admin")[0] == 401
    with pytest.raises(KubectlError) as plain:
        engine.send("GET", "/", tls=False)
    assert plain.value.exit_code in (CURL_EMPTY_REPLY, CURL_RESET)

    roles = engine.call("GET", f"{SECURITY_API}/roles")
    assert roles["alerting_full_access"]["cluster_permissions"]
    assert not roles["alerting_full_access"]["reserved"]
    assert roles["drover_probe"]["reserved"]

    # The role grants cluster_monitor, which a user without it lacks.
    password = "Only-for-this-t3st!"
    for user, granted, status in (("with", ["alerting_full_access"], 200), ("without", [], 403)):
        body = {"password": password, "opendistro_security_roles": granted}
        engine.call("PUT", f"{SECURITY_API}/internalusers/ann-{user}", body)
        assert engine.send("GET", "/_cluster/health", user=f"ann-{user}", password=password)[0] == status
