"""One Elasticsearch resource in a namespace of its own. Edit `spec`, then apply() it."""

import base64
import contextlib
import copy
import json
import secrets
import subprocess

from commands import drover_json
from engine import Engine
from kube import (
    OPERATOR_NAMESPACE,
    OPERATOR_SELECTOR,
    KubectlError,
    condition,
    is_serving,
    is_stopping,
    kubectl,
    objects,
    operator_metrics,
    uids,
    wait_for,
)

ENGINE_VERSION = "8.19.21"
OPENSEARCH_VERSION = "3.5.0"
OWNED_KINDS = "statefulsets,pods,services,secrets,configmaps,persistentvolumeclaims,poddisruptionbudgets"
LASTING_SECRETS = (
    "elastic-user",
    "internal-users",
    "passwords-internal",
    "xpack-file-realm",
    "http-ca-internal",
    "http-certs-internal",
    "http-certs-public",
    "transport-ca-internal",
    "transport-certs-public",
)


def node_set(name, count):
    container = {
        "name": "elasticsearch",
        "env": [{"name": "ES_JAVA_OPTS", "value": "-Xms256m -Xmx256m"}],
        "resources": {"requests": {"memory": "512Mi"}},
    }
    config = {"node.store.allow_mmap": False, "cluster.routing.allocation.disk.threshold_enabled": False}
    return {"name": name, "count": count, "config": config, "podTemplate": {"spec": {"containers": [container]}}}


def with_storage(group, storage_class, size="1Gi"):
    spec = {"storageClassName": storage_class, "resources": {"requests": {"storage": size}}}
    group["volumeClaimTemplates"] = [{"metadata": {"name": "elasticsearch-data"}, "spec": spec}]
    return group


class Cluster:
    def __init__(self):
        self.name = "herd"
        self.namespace = f"drover-e2e-{secrets.token_hex(3)}"
        self.spec = {"version": ENGINE_VERSION}
        self.annotations = {}
        self.engine = Engine(self)

    def use_opensearch(self, *node_sets):
        for group in node_sets:
            group["podTemplate"]["spec"]["containers"][0]["env"][0]["name"] = "OPENSEARCH_JAVA_OPTS"
        self.spec.update(distribution="opensearch", version=OPENSEARCH_VERSION, nodeSets=list(node_sets))

    def get(self, reference):
        return json.loads(kubectl("-n", self.namespace, "get", reference, "-o", "json"))

    def resource(self):
        return self.get(f"elasticsearch/{self.name}")

    def pods(self):
        return objects(self.namespace, "pods", "-l", "common.k8s.elastic.co/type=elasticsearch")

    def processes(self):
        """Changes whenever a pod or one of its containers is restarted."""
        return {
            pod["metadata"]["name"]: (
                pod["metadata"]["uid"],
                [each["restartCount"] for each in pod["status"]["containerStatuses"]],
            )
            for pod in self.pods()
        }

    def claims(self):
        return objects(self.namespace, "persistentvolumeclaims")

    def pod_names(self, group, count):
        return {f"{self.name}-es-{group}-{ordinal}" for ordinal in range(count)}

    def owned(self):
        """Everything in the namespace that exists because of the resource, by kind and name."""
        found = {f"{each['kind']}/{each['metadata']['name']}": each for each in objects(self.namespace, OWNED_KINDS)}
        found.pop("ConfigMap/kube-root-ca.crt", None)
        return found

    def lasting_names(self):
        """The claims, passwords and certificates, which by default outlive the resource."""
        claims = {f"PersistentVolumeClaim/{name}" for name in uids(self.claims())}
        return claims | {f"Secret/{self.name}-es-{suffix}" for suffix in LASTING_SECRETS}

    def deleted_with_resource(self):
        """Those of them that Kubernetes or ECK would delete with it."""
        lasting = self.lasting_names()
        found = {name: each["metadata"] for name, each in self.owned().items() if name in lasting}
        return [
            name
            for name, metadata in found.items()
            if "ownerReferences" in metadata or "eck.k8s.elastic.co/owner-name" in metadata["labels"]
        ]

    def delete(self):
        kubectl("-n", self.namespace, "delete", "elasticsearch", self.name)
        wait_for("the pods to go", lambda: not self.pods(), seconds=180)

    def manifest(self):
        manifest = {
            "apiVersion": "elasticsearch.k8s.elastic.co/v1",
            "kind": "Elasticsearch",
            "metadata": {"name": self.name, "annotations": self.annotations},
            "spec": self.spec,
        }
        return json.dumps(manifest)

    def apply(self):
        kubectl("-n", self.namespace, "apply", "--server-side", "-f", "-", stdin=self.manifest())

    def plan(self, *flags, exits=(0, 4)):
        (report,) = drover_json("plan", "-n", self.namespace, "-f", "-", *flags, stdin=self.manifest(), exits=exits)[
            "items"
        ]
        return report

    def status(self, *flags):
        return drover_json("status", self.name, "-n", self.namespace, *flags)

    def metrics(self):
        """This cluster's samples, less the labels that name it."""
        labels = f'namespace="{self.namespace}",name="{self.name}"'
        lines = operator_metrics().splitlines()
        return dict(line.replace(labels, "").rsplit(" ", 1) for line in lines if labels in line)

    @contextlib.contextmanager
    def as_planned(self):
        """What happens to the pods inside must be what `drover plan` says beforehand."""

        def plan_while_no_pod_changes():
            before = uids(self.pods())
            try:
                report = self.plan()
            except AssertionError as error:  # a fault can outlast the moment at which the test ends it
                raise KubectlError(str(error), 1) from error
            return uids(self.pods()) == before and (before, report)

        before, report = wait_for("a plan", plan_while_no_pod_changes, seconds=60)
        yield
        after = uids(self.pods())
        assert {key: set(report["pods"][key]) for key in ("added", "restarted", "removed")} == {
            "added": after.keys() - before.keys(),
            "restarted": {name for name, uid in before.items() if after.get(name, uid) != uid},
            "removed": before.keys() - after.keys(),
        }, report

    def put_secret(self, name, labels=None, /, **values):
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, "labels": labels or {}}}
        secret["data"] = {key: base64.b64encode(value.encode()).decode() for key, value in values.items()}
        kubectl("-n", self.namespace, "apply", "--server-side", "--force-conflicts", "-f-", stdin=json.dumps(secret))

    def refresh_volumes(self):
        """A kubelet looks at a pod's Secrets when the pod changes, and otherwise only every minute or so."""
        kubectl("-n", self.namespace, "annotate", "pods", "--all", "--overwrite", f"nudge={secrets.token_hex(3)}")

    def is_done(self):
        resource = self.resource()
        status = resource.get("status", {})
        return (
            status.get("observedGeneration") == resource["metadata"]["generation"]
            and status.get("phase") == "Ready"
            and condition(resource, "Ready").get("status") == "True"
        )

    def message(self):
        return condition(self.resource(), "Ready").get("message", "")

    def says(self, words):
        wait_for(f"the status to say {words!r}", lambda: words in self.message(), seconds=240)

    def converge(self, meanwhile=lambda: None):
        """Applies the spec and waits until Drover says that it is done, calling meanwhile() about once a second."""

        def look():
            done = self.is_done()
            meanwhile()
            return done

        with self.as_planned():
            self.apply()
            wait_for("the resource to be Ready", look, seconds=480)

    def start(self, *node_sets, **fields):
        self.spec.update(fields, nodeSets=list(node_sets))
        self.converge()

    def start_with_documents(self):
        """Three nodes, an index with a replica, one with none, and a setting of the user's that Drover also uses."""
        self.start(node_set("main", 3))
        exclude = {"cluster.routing.allocation.exclude._name": "a-node-of-the-users"}
        self.engine.call("PUT", "/_cluster/settings", {"persistent": exclude})
        self.engine.fill("replicated", shards=3, replicas=1)
        self.engine.fill("unreplicated", shards=3, replicas=0)
        self.engine.wait_for_green()

    @contextlib.contextmanager
    def reverted(self):
        before = copy.deepcopy(self.spec)
        try:
            yield
        finally:
            self.spec = before
        self.converge()

    def describe(self):
        """Yields (title, text) for a failure's report."""
        here = ("-n", self.namespace)
        operator_log = ("-n", OPERATOR_NAMESPACE, "logs", "-l", OPERATOR_SELECTOR, "--tail=100")
        for title, args in {
            "status": (*here, "get", "elasticsearch", self.name, "-o", "jsonpath-as-json={.status}"),
            "objects": (*here, "get", "pods,statefulsets,persistentvolumeclaims", "-o", "wide"),
            "warnings": (*here, "get", "events", "--field-selector=type=Warning"),
            "engine logs": (*here, "logs", "-l", "common.k8s.elastic.co/type", "--tail=10", "--prefix"),
            "operator": ("-n", OPERATOR_NAMESPACE, "get", "pods"),
            "operator log": operator_log,
        }.items():
            try:
                yield title, kubectl(*args)
            except (KubectlError, subprocess.TimeoutExpired) as error:
                yield title, str(error)


class Roll:
    """Follows a rolling restart. Call it often: it fails as soon as two pods are away together."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.old = uids(cluster.pods())
        self.stopped = []  # in order
        self.back = set()

    def __call__(self):
        pods = {pod["metadata"]["name"]: pod for pod in self.cluster.pods()}
        for name, old_uid in self.old.items():
            pod = pods.get(name)
            is_old = pod is not None and pod["metadata"]["uid"] == old_uid
            if name not in self.stopped and (not is_old or is_stopping(pod)):
                self.stopped.append(name)
            if pod is not None and not is_old and is_serving(pod):
                self.back.add(name)
        # Readiness alone would not do: an election makes every pod unready for a moment.
        away = set(self.stopped) - self.back
        assert len(away) <= 1, f"{sorted(away)} are away together"
