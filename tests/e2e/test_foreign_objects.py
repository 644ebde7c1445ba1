"""Objects that somebody else has given a cluster's labels."""

import json

import pytest
from cluster import node_set
from kube import is_serving, kubectl, operator_pods, restart_operator, wait_for


@pytest.mark.slow
@pytest.mark.alone
def test_objects_that_cannot_be_read_or_do_not_fit_are_named_until_they_are_deleted(cluster):
    cluster.start(node_set("solo", 1), security={"enabled": False})
    labels = cluster.get(f"service/{cluster.name}-es-http")["metadata"]["labels"]

    def create(api_version, kind, name, **fields):
        item = {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "labels": labels}, **fields}
        kubectl("-n", cluster.namespace, "create", "-f", "-", stdin=json.dumps(item))

    large = [f"large-{number}" for number in range(12)]
    for name in large:
        create("v1", "ConfigMap", name, data={"text": "x" * 1_000_000})
    cluster.says("does not fit")
    create("policy/v1", "PodDisruptionBudget", "team:pdb", spec={"maxUnavailable": 1})

    # The new process becomes ready only if its lists get past the unreadable object and the pages that are too large.
    old = {pod["metadata"]["uid"] for pod in operator_pods()}
    restart_operator()
    wait_for("a new operator", lambda: any(is_serving(p) and p["metadata"]["uid"] not in old for p in operator_pods()))
    kubectl("-n", cluster.namespace, "delete", "configmaps", *large)
    cluster.says("PodDisruptionBudget team:pdb")
    kubectl("-n", cluster.namespace, "delete", "poddisruptionbudget", "team:pdb")
    wait_for("the resource to be Ready", cluster.is_done, seconds=90)
