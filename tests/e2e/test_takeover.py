"""Taking a cluster over from ECK."""

import json

import eck_layout
import pytest
from cluster import Roll, node_set
from kube import KubectlError, kubectl, objects, operator_flags, uids, wait_for

pytestmark = pytest.mark.alone


def what_must_stay(cluster):
    engine = cluster.engine
    return {
        "uuid": engine.lasting_state()["uuid"],
        "claims": uids(cluster.claims()),
        "password": engine.secret("elastic-user", "elastic"),
        "CAs": [engine.secret(f"{layer}-certs-public", "ca.crt") for layer in ("http", "transport")],
        "addresses": [
            cluster.get(f"service/herd-es-{name}")["spec"]["clusterIP"] for name in ("http", "internal-http")
        ],
    }


def warnings(cluster):
    events = objects(cluster.namespace, "events", "--field-selector=reason=LeftAlone")
    return " ".join(event["message"] for event in events)


def test_a_takeover_keeps_everything_and_is_never_red(cluster):
    engine = cluster.engine
    with operator_flags("--opt-in"):
        cluster.spec["nodeSets"] = [node_set("main", 3)]
        cluster.apply()
        eck_layout.lay_out(cluster)
        engine.fill("replicated", shards=3, replicas=1)
        engine.wait_for_green()
        leftovers = {"cluster.routing.allocation.exclude._name": "none_excluded"}
        engine.call("PUT", "/_cluster/settings", {"transient": leftovers})
        engine.call("POST", "/_cluster/voting_config_exclusions?node_names=herd-es-main-3")
        here, as_eck = ("-n", cluster.namespace), "--field-manager=elastic-operator"
        kubectl(*here, "annotate", as_eck, "service", "herd-es-http", "from-an-old-template=yes")
        leftovers = {"status": {"phase": "Ready", "monitoringAssociationStatus": {"a/b": "Established"}}}
        kubectl(
            *here, "patch", as_eck, "es", "herd", "--subresource=status", "--type=merge", "-p", json.dumps(leftovers)
        )
        before, roll, colors = what_must_stay(cluster), Roll(cluster), []
        assert "journal" not in cluster.resource()["status"]

        cluster.annotations["drover.operator/managed"] = "true"
        cluster.apply()
        wait_for("a refusal while ECK may run", lambda: "ECK may be running" in warnings(cluster), seconds=30)

        def look():
            roll()
            try:
                # The master's word. A node's own is "red" for the moment of an election, whatever its shards do.
                colors.append(engine.call("GET", "/_cluster/health")["status"])
            except (KubectlError, AssertionError):  # the pod that was asked is the one that stops
                colors.append(None)

        cluster.annotations["eck.k8s.elastic.co/managed"] = "false"
        assert "herd-es-file-settings" in cluster.plan(exits=(3,))["blocker"]["message"]
        cluster.apply()
        wait_for("a refusal for the policy", lambda: "the cluster_settings that" in warnings(cluster), seconds=30)
        assert "drover.operator/bucket" not in cluster.get("statefulset/herd-es-main")["metadata"]["labels"]

        cluster.put_secret("former-policy", **{"settings.json": eck_layout.POLICY_FILE})
        pod = cluster.spec["nodeSets"][0]["podTemplate"]["spec"]
        pod["volumes"] = [{"name": "former-policy", "secret": {"secretName": "former-policy"}}]
        pod["containers"][0]["volumeMounts"] = [
            {"name": "former-policy", "mountPath": f"{eck_layout.HOME}/config/operator"}
        ]
        cluster.converge(meanwhile=look)

        assert sorted(roll.stopped) == eck_layout.PODS
        assert "yellow" in colors
        assert "red" not in colors
        assert what_must_stay(cluster) == before
        assert cluster.deleted_with_resource() == []
        assert "from-an-old-template" not in cluster.get("service/herd-es-http")["metadata"]["annotations"]
        assert "monitoringAssociationStatus" not in cluster.resource()["status"]
        state = engine.lasting_state()
        assert state["voting exclusions"] == []
        assert state["settings"] == {"persistent": eck_layout.POLICY_SETTINGS, "transient": {}}
        engine.assert_every_document_is_there()

        # From here on it is a cluster like any other.
        for count in 4, 3:
            cluster.spec["nodeSets"][0]["count"] = count
            cluster.converge()
        assert uids(cluster.claims()) == before["claims"]
        assert kubectl("-n", cluster.namespace, "get", "pdb", "-o", "name").count("\n") == 1
