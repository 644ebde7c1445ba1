"""A cluster with the names, Secrets and settings that Elastic's Helm chart gives one of version 8."""

import json
import secrets

from cluster import ENGINE_VERSION
from kube import is_serving, kubectl, objects, wait_for
from pki import issue

NAME = "elasticsearch-master"
IMAGE = f"docker.elastic.co/elasticsearch/elasticsearch:{ENGINE_VERSION}"
CERTS = "/usr/share/elasticsearch/config/certs"
# Not every image turns the variable into a setting, so the pod does.
START = (
    'echo "$ELASTIC_PASSWORD" | elasticsearch-keystore add -xf bootstrap.password && unset ELASTIC_PASSWORD'
    " && exec /usr/local/bin/docker-entrypoint.sh eswrapper"
)
PROBE = 'curl -sfk -u "elastic:$ELASTIC_PASSWORD" "https://127.0.0.1:9200/_cluster/health?local=true"'


def container(count):
    settings = {
        "cluster.name": "elasticsearch",
        "cluster.initial_master_nodes": "".join(f"{NAME}-{ordinal}," for ordinal in range(count)),
        "discovery.seed_hosts": f"{NAME}-headless",
        "network.host": "0.0.0.0",
        "node.store.allow_mmap": "false",
        "cluster.routing.allocation.disk.threshold_enabled": "false",
        "xpack.security.enabled": "true",
        "xpack.security.transport.ssl.verification_mode": "certificate",
        "ES_JAVA_OPTS": "-Xms256m -Xmx256m",
    }
    for layer in ("http", "transport"):
        settings[f"xpack.security.{layer}.ssl.enabled"] = "true"
        for setting, key in (("key", "tls.key"), ("certificate", "tls.crt"), ("certificate_authorities", "ca.crt")):
            settings[f"xpack.security.{layer}.ssl.{setting}"] = f"{CERTS}/{key}"
    password = {"secretKeyRef": {"name": f"{NAME}-credentials", "key": "password"}}
    return {
        "name": "elasticsearch",
        "image": IMAGE,
        "args": ["bash", "-c", START],
        "env": [
            {"name": "node.name", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
            {"name": "ELASTIC_PASSWORD", "valueFrom": password},
            *({"name": name, "value": value} for name, value in settings.items()),
        ],
        "readinessProbe": {"exec": {"command": ["bash", "-c", PROBE]}, "periodSeconds": 3, "timeoutSeconds": 5},
        "lifecycle": {"preStop": {"exec": {"command": ["sleep", "3"]}}},
        "volumeMounts": [
            {"name": NAME, "mountPath": "/usr/share/elasticsearch/data"},
            {"name": "certs", "mountPath": CERTS, "readOnly": True},
        ],
    }


class Chart:
    """The chart keeps no key of its CA, and all nodes share one certificate."""

    def __init__(self, namespace, count):
        self.namespace = namespace
        self.password = secrets.token_hex(8)
        self.service = f"{NAME}.{namespace}.svc"
        self.seed = f"{NAME}-headless.{namespace}.svc"
        authority = issue("/CN=elasticsearch-ca")
        self.ca = authority[0]
        self.cert, self.key = issue(f"/CN={NAME}", f"subjectAltName=DNS:{NAME},DNS:{self.service}", issuer=authority)
        self.objects = json.dumps({"apiVersion": "v1", "kind": "List", "items": list(self.items(count))})
        kubectl("-n", namespace, "create", "-f", "-", stdin=self.objects)
        wait_for("the chart's pods", lambda: sum(map(is_serving, self.pods())) == count)

    def items(self, count):
        def item(kind, name, **fields):
            version = "apps/v1" if kind == "StatefulSet" else "v1"
            return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, **fields}

        labels = {"app": NAME}
        ports = [{"name": "http", "port": 9200}, {"name": "transport", "port": 9300}]
        yield item("Secret", f"{NAME}-credentials", stringData={"username": "elastic", "password": self.password})
        yield item("Secret", f"{NAME}-certs", stringData={"ca.crt": self.ca, "tls.crt": self.cert, "tls.key": self.key})
        yield item("Service", NAME, spec={"selector": labels, "ports": ports})
        headless = {"selector": labels, "ports": ports, "clusterIP": "None", "publishNotReadyAddresses": True}
        yield item("Service", f"{NAME}-headless", spec=headless)
        pod = {
            "containers": [container(count)],
            "securityContext": {"fsGroup": 1000, "runAsUser": 1000},
            "volumes": [{"name": "certs", "secret": {"secretName": f"{NAME}-certs"}}],
        }
        claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        spec = {
            "serviceName": f"{NAME}-headless",
            "replicas": count,
            "podManagementPolicy": "Parallel",
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
            "volumeClaimTemplates": [{"metadata": {"name": NAME}, "spec": claim}],
        }
        yield item("StatefulSet", NAME, spec=spec)

    def pods(self):
        return objects(self.namespace, "pods", "-l", f"app={NAME}")

    def uninstall(self):
        kubectl("-n", self.namespace, "delete", "-f", "-", stdin=self.objects)
        wait_for("the chart's pods to go", lambda: not self.pods(), seconds=120)
