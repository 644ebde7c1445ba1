from cluster import node_set


def test_one_node_without_security_serves_plain_http_to_anyone(cluster):
    cluster.start(node_set("solo", 1), security={"enabled": False})

    assert cluster.engine.send("GET", "/_cluster/health", tls=False)[0] == 200
    assert set(cluster.engine.node_settings()) == cluster.pod_names("solo", 1)
    cluster.engine.fill("notes", shards=1, replicas=0)
    cluster.engine.assert_every_document_is_there()
