"""A three-node cluster with the objects, names and files that ECK is documented to make. ECK itself is not run."""

import base64
import hashlib
import json

import pki
from cluster import ENGINE_VERSION
from kube import is_serving, kubectl, wait_for

ES = "elasticsearch.k8s.elastic.co/"
HOME, MOUNTS = "/usr/share/elasticsearch", "/mnt/elastic-internal"
SET = "herd-es-main"
PODS = [f"{SET}-{ordinal}" for ordinal in range(3)]
PASSWORDS = {
    name: f"{name}-password"
    for name in ("elastic", "elastic-internal", "elastic-internal-probe", "elastic-internal-pre-stop")
}
ROLES = "master data ingest ml transform remote_cluster_client data_content data_hot data_warm data_cold data_frozen"
LABELS = {"common.k8s.elastic.co/type": "elasticsearch", ES + "cluster-name": "herd"}
SET_LABELS = LABELS | {ES + "statefulset-name": SET}

# A StackConfigPolicy with one cluster setting leaves this file.
POLICY_SETTINGS = {"indices.recovery.max_bytes_per_sec": "77mb"}
POLICY_FILE = json.dumps(
    {"metadata": {"version": "1", "compatibility": "8.6.1"}, "state": {"cluster_settings": POLICY_SETTINGS}}
)

SCRIPTS = {
    "prepare-fs.sh": f"""cp -R {HOME}/config/. /config-local/ 2>/dev/null; chmod -R u+w /config-local/*
        ln -sf {MOUNTS}/elasticsearch-config/* {MOUNTS}/xpack-file-realm/* {MOUNTS}/unicast-hosts/* /config-local""",
    "suspend.sh": "true",
    "readiness-port-script.sh": ": </dev/tcp/127.0.0.1/8080",
    "pre-stop-hook-script.sh": "sleep 3",
}


def hash_of(password):
    key = hashlib.pbkdf2_hmac("sha512", password.encode(), b"s" * 32, 1000, 32)
    return "{PBKDF2}1000$" + "$".join(base64.b64encode(each).decode() for each in (b"s" * 32, key))


def settings(bootstrap):
    certs = f"{HOME}/config"
    return {
        "cluster.name": "herd",
        "node.name": "${POD_NAME}",
        "network.host": "0",
        "network.publish_host": "${POD_IP}",
        "discovery.seed_providers": "file",
        "discovery.seed_hosts": [],
        "readiness.port": 8080,
        "node.store.allow_mmap": False,
        "node.attr.k8s_node_name": "${NODE_NAME}",
        "cluster.routing.allocation.awareness.attributes": "k8s_node_name",
        "cluster.routing.allocation.disk.threshold_enabled": False,
        "xpack.security": {
            "enabled": True,
            "authc": {"reserved_realm.enabled": False, "realms.file.file1.order": -100},
            "http.ssl": {
                "enabled": True,
                "key": f"{certs}/http-certs/tls.key",
                "certificate": f"{certs}/http-certs/tls.crt",
            },
            "transport.ssl": {
                "enabled": True,
                "verification_mode": "certificate",
                "key": f"{certs}/transport-certs/${{POD_NAME}}.tls.key",
                "certificate": f"{certs}/transport-certs/${{POD_NAME}}.tls.crt",
                "certificate_authorities": [f"{certs}/transport-certs/ca.crt"],
            },
        },
    } | ({"cluster.initial_master_nodes": PODS} if bootstrap else {})


def secrets_of(namespace):
    http_ca, transport_ca = pki.issue("/OU=herd/CN=herd-http"), pki.issue("/OU=herd/CN=herd-transport")
    hosts = ",".join(f"DNS:herd-es-{name}.{namespace}.svc" for name in ("http", "internal-http"))
    cert, key = pki.issue("/OU=herd/CN=herd-es-http", f"subjectAltName={hosts}", issuer=http_ca)
    nodes = {"ca.crt": transport_ca[0]}
    for pod in PODS:
        nodes[f"{pod}.tls.crt"], nodes[f"{pod}.tls.key"] = pki.issue(f"/OU=herd/CN={pod}", issuer=transport_ca)
    return {
        "elastic-user": {"elastic": PASSWORDS["elastic"]},
        "internal-users": {name: password for name, password in PASSWORDS.items() if name != "elastic"},
        "xpack-file-realm": {
            "users": "".join(f"{name}:{hash_of(password)}\n" for name, password in PASSWORDS.items()),
            "users_roles": "superuser:elastic,elastic-internal\n"
            "elastic-internal_cluster_manage:elastic-internal-pre-stop\n",
            "roles.yml": "elastic-internal_cluster_manage:\n  cluster: [manage]\n",
            "service_tokens": "",
        },
        "http-ca-internal": dict(zip(("tls.crt", "tls.key"), http_ca, strict=True)),
        "transport-ca-internal": dict(zip(("tls.crt", "tls.key"), transport_ca, strict=True)),
        "http-certs-internal": {"tls.crt": cert + http_ca[0], "tls.key": key, "ca.crt": http_ca[0]},
        "http-certs-public": {"tls.crt": cert + http_ca[0], "ca.crt": http_ca[0]},
        "transport-certs-public": {"ca.crt": transport_ca[0]},
        "file-settings": {"settings.json": POLICY_FILE},
        "main-es-transport-certs": nodes,
        "main-es-config": {"elasticsearch.yml": json.dumps(settings(bootstrap=True))},
    }


def pod_template():
    sources = {
        "elasticsearch-config": (f"{MOUNTS}/elasticsearch-config", {"secret": {"secretName": f"{SET}-es-config"}}),
        "xpack-file-realm": (f"{MOUNTS}/xpack-file-realm", {"secret": {"secretName": "herd-es-xpack-file-realm"}}),
        "unicast-hosts": (f"{MOUNTS}/unicast-hosts", {"configMap": {"name": "herd-es-unicast-hosts"}}),
        "scripts": (f"{MOUNTS}/scripts", {"configMap": {"name": "herd-es-scripts"}}),
        "elasticsearch-config-local": (f"{HOME}/config", {"emptyDir": {}}),
        "http-certificates": (f"{HOME}/config/http-certs", {"secret": {"secretName": "herd-es-http-certs-internal"}}),
        "file-settings": (f"{HOME}/config/operator", {"secret": {"secretName": "herd-es-file-settings"}}),
        "transport-certificates": (
            f"{HOME}/config/transport-certs",
            {"secret": {"secretName": f"{SET}-es-transport-certs"}},
        ),
    }
    mounts = [{"name": f"elastic-internal-{name}", "mountPath": path} for name, (path, _) in sources.items()]
    fields = {"POD_IP": "status.podIP", "POD_NAME": "metadata.name", "NODE_NAME": "spec.nodeName"}
    image = f"docker.elastic.co/elasticsearch/elasticsearch:{ENGINE_VERSION}"

    def script(name):
        return {"command": ["bash", f"{MOUNTS}/scripts/{name}"]}

    init = {"image": image, "volumeMounts": [*mounts[:4], mounts[4] | {"mountPath": "/config-local"}]}
    engine = {
        "name": "elasticsearch",
        "image": image,
        "env": [{"name": "ES_JAVA_OPTS", "value": "-Xms256m -Xmx256m"}]
        + [{"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}} for name, path in fields.items()],
        "volumeMounts": [*mounts, {"name": "elasticsearch-data", "mountPath": f"{HOME}/data"}],
        "readinessProbe": {"exec": script("readiness-port-script.sh"), "periodSeconds": 5, "timeoutSeconds": 5},
        "lifecycle": {"preStop": {"exec": script("pre-stop-hook-script.sh")}},
    }
    labels = SET_LABELS | {ES + "version": ENGINE_VERSION, ES + "http-scheme": "https"}
    spread = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": LABELS}}
    return {
        "metadata": {"labels": labels | {f"{ES}node-{role}": "true" for role in ROLES.split()}},
        "spec": {
            "affinity": {
                "podAntiAffinity": {
                    "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": spread}]
                }
            },
            "initContainers": [
                init | {"name": "elastic-internal-init-filesystem"} | script("prepare-fs.sh"),
                init | {"name": "elastic-internal-suspend"} | script("suspend.sh"),
            ],
            "containers": [engine],
            "volumes": [{"name": f"elastic-internal-{name}"} | source for name, (_, source) in sources.items()],
        },
    }


def objects_of(cluster):
    owner = {
        "apiVersion": ES + "v1",
        "kind": "Elasticsearch",
        "name": "herd",
        "uid": cluster.resource()["metadata"]["uid"],
    }

    def new(kind, suffix, api="v1", **body):
        metadata = {"name": f"herd-es-{suffix}", "labels": SET_LABELS if suffix.startswith("main") else LABELS}
        if not suffix.endswith(("-public", "elastic-user")):
            metadata["ownerReferences"] = [owner | {"controller": True, "blockOwnerDeletion": True}]
        else:  # ECK itself deletes these with the resource
            marks = {"kind": "Elasticsearch", "name": "herd", "namespace": cluster.namespace}
            metadata["labels"] = LABELS | {f"eck.k8s.elastic.co/owner-{key}": value for key, value in marks.items()}
        return {"apiVersion": api, "kind": kind, "metadata": metadata} | body

    def service(suffix, name, port, **more):
        selector = SET_LABELS if suffix == "main" else LABELS
        return new("Service", suffix, spec={"selector": selector, "ports": [{"name": name, "port": port}]} | more)

    headless = {"clusterIP": "None", "publishNotReadyAddresses": True}
    claim = {
        "metadata": {"name": "elasticsearch-data"},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
    }
    stateful_set = {
        "replicas": len(PODS),
        "serviceName": SET,
        "podManagementPolicy": "Parallel",
        "updateStrategy": {"type": "OnDelete"},
        "selector": {"matchLabels": SET_LABELS},
        "template": pod_template(),
        "volumeClaimTemplates": [claim],
    }
    return [
        *(new("Secret", suffix, stringData=data) for suffix, data in secrets_of(cluster.namespace).items()),
        new("ConfigMap", "scripts", data=SCRIPTS),
        new("ConfigMap", "unicast-hosts", data={"unicast_hosts.txt": ""}),
        service("http", "https", 9200),
        service("internal-http", "https", 9200),
        service("transport", "tls-transport", 9300, **headless),
        service("main", "https", 9200, **headless),
        new(
            "PodDisruptionBudget", "default", "policy/v1", spec={"minAvailable": 2, "selector": {"matchLabels": LABELS}}
        ),
        new("StatefulSet", "main", "apps/v1", spec=stateful_set),
    ]


def lay_out(cluster):
    """For a resource that has been applied, and that Drover leaves alone."""
    here = ("-n", cluster.namespace)

    def patch(kind, name, body):
        kubectl(*here, "patch", kind, name, "--field-manager=elastic-operator", "--type=merge", "-p", json.dumps(body))

    def addresses():
        found = [pod["status"].get("podIP") for pod in cluster.pods()]
        return len(found) == len(PODS) and all(found) and found

    listed = {"apiVersion": "v1", "kind": "List", "items": objects_of(cluster)}
    kubectl(*here, "create", "--field-manager=elastic-operator", "-f", "-", stdin=json.dumps(listed))
    hosts = "\n".join(f"{address}:9300" for address in wait_for("the pods' addresses", addresses))
    patch("configmap", "herd-es-unicast-hosts", {"data": {"unicast_hosts.txt": hosts}})
    wait_for("the cluster to form", lambda: cluster.refresh_volumes() or all(map(is_serving, cluster.pods())))
    patch("secret", f"{SET}-es-config", {"stringData": {"elasticsearch.yml": json.dumps(settings(bootstrap=False))}})
    patch(
        "elasticsearch",
        "herd",
        {"metadata": {"annotations": {ES + "cluster-uuid": cluster.engine.lasting_state()["uuid"]}}},
    )
