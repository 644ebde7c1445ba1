"""Secrets that are too large together, and many passwords. All of that is in Secrets, so no engine has to run."""

import base64
import json

import pytest
from kube import kubectl, objects, wait_for
from test_tenants import apply_without_pods, message, value

pytestmark = pytest.mark.slow


def create_secrets(cluster, contents):
    """`kubectl apply` would copy each Secret into an annotation, which has too little room."""
    items = [
        {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": name},
            "data": {key: base64.b64encode(text.encode()).decode() for key, text in data.items()},
        }
        for name, data in contents.items()
    ]
    kubectl(
        "-n", cluster.namespace, "create", "-f-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
    )
    return [{"secretName": name} for name in contents]


def hashes(cluster):
    return dict(line.split(":") for line in value(cluster, "xpack-file-realm", "users").splitlines())


def templates(cluster):
    return [item["spec"]["template"] for item in objects(cluster.namespace, "statefulsets")]


def wait_for_warning(cluster, words):
    wait_for(f"the warning {words}", lambda: words in message(cluster, "Warnings"), seconds=60)


def test_secrets_past_a_limit_change_nothing(cluster):
    people = create_secrets(cluster, {f"p{i}": {"username": f"user{i}", "password": "first one"} for i in range(12)})
    settings = create_secrets(cluster, {"settings": {"a.b": "kept"}})
    cluster.spec.update(auth={"fileRealm": people}, secureSettings=settings)
    apply_without_pods(cluster)
    wait_for("every user", lambda: "user11" in hashes(cluster) and templates(cluster), seconds=60)
    first, template = hashes(cluster), templates(cluster)

    aliases = "big: {metadata: {a: &a [" + "x," * 600 + "], b: [" + "*a," * 600 + "]}}"
    cluster.spec["auth"]["roles"] = create_secrets(cluster, {f"r{i}": {"roles.yml": aliases} for i in range(15)})
    cluster.apply()
    wait_for_warning(cluster, "spec.auth.roles: Secret r0 is past a limit")

    del cluster.spec["auth"]["roles"]
    large = create_secrets(cluster, {f"large{i}": {f"key.{i}": "x" * 900_000} for i in range(10)})
    cluster.spec["secureSettings"] = settings + large
    cluster.apply()
    wait_for_warning(cluster, "spec.secureSettings: Secret large3 and those after it are not read")
    assert hashes(cluster) == first

    cluster.spec["secureSettings"] = settings + large[:2]
    cluster.apply()
    wait_for("every Secret to be read", lambda: "not read" not in message(cluster, "Warnings"), seconds=60)
    wait_for_warning(cluster, "more than the 1 MiB that one Secret holds")

    cluster.spec["secureSettings"] = settings
    cluster.apply()
    kubectl("-n", cluster.namespace, "patch", "secret", "settings", "-p", '{"data": null}')
    wait_for_warning(cluster, "Secret settings is empty")
    cluster.put_secret("p5", username="user5", password="second one")
    wait_for("the new password", lambda: hashes(cluster)["user5"] != first["user5"], seconds=60)
    assert hashes(cluster) | {"user5": first["user5"]} == first
    assert value(cluster, "keystore-internal", "a.b") == "kept"
    assert templates(cluster) == template
