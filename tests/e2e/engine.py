"""The engine's API, reached by curl inside one of its pods, which works on any cluster that allows `kubectl exec`."""

import base64
import json
import time

from kube import KubectlError, is_serving, kubectl, wait_for

# $0 is the CA. The first line of stdin is curl's configuration, which keeps the password out of `ps`; the body follows.
CURL = 'IFS= read -r config; curl --cacert <(echo "$0") --config <(echo "$config") "$@"'
CURL_NEVER_CONNECTED = (6, 7)


class Engine:
    def __init__(self, cluster):
        self.cluster = cluster
        self.plain = False  # HTTP has no TLS
        self.options = []  # more for curl
        self.documents = {}  # index name: the IDs that the engine acknowledged

    def secret(self, suffix, key):
        return base64.b64decode(self.cluster.get(f"secret/{self.cluster.name}-es-{suffix}")["data"][key]).decode()

    def send(self, method, path, body="", *, user="elastic", password=None, tls=True):
        """Sends one request through the cluster's Service. Returns the HTTP status and the reply's text."""
        cluster = self.cluster
        ca = self.secret("http-certs-public", "ca.crt") if tls else ""
        config = f'user = "{user}:{password}"' if password else ""
        url = f"{'https' if tls else 'http'}://{cluster.name}-es-http.{cluster.namespace}.svc:9200{path}"
        options = ["--silent", "--show-error", "--max-time", "150", "--write-out", r"\n%{http_code}", "-X", method]
        options += self.options
        if len(cluster.pods()) == 1:  # not every network lets a pod reach itself through a Service
            options += ["--connect-to", "::127.0.0.1:"]
        if body:
            options += ["--header", "Content-Type: application/json", "--data-binary", "@-"]

        attempts_left = 15  # a Service learns of a ready pod a moment after the pod's status does
        while True:
            pod = wait_for("a ready pod", lambda: next(filter(is_serving, cluster.pods()), None))
            in_pod = ["-n", cluster.namespace, "exec", "-i", pod["metadata"]["name"], "-c", "elasticsearch", "--"]
            try:
                reply = kubectl(*in_pod, "bash", "-c", CURL, ca, *options, url, stdin=f"{config}\n{body}")
            except KubectlError as error:
                attempts_left -= 1
                if error.exit_code not in CURL_NEVER_CONNECTED or attempts_left == 0:
                    raise
                time.sleep(1)
            else:
                text, _, status = reply.rpartition("\n")
                return int(status), text

    def call(self, method, path, body=""):
        """A request as the cluster's own user would make it, which must succeed."""
        secure = self.cluster.spec.get("security", {}).get("enabled", True)
        password = self.secret("elastic-user", "elastic") if secure else None
        text = body if isinstance(body, str) else json.dumps(body)
        status, reply = self.send(method, path, text, password=password, tls=secure and not self.plain)
        assert 200 <= status < 300, f"{method} {path}: {status} {reply}"
        return json.loads(reply or "{}")

    def fill(self, index, *, shards, replicas, count=200):
        self.call("PUT", f"/{index}", {"settings": {"number_of_shards": shards, "number_of_replicas": replicas}})
        ids = {str(number) for number in range(count)}
        lines = [json.dumps(line) for each in ids for line in ({"index": {"_id": each}}, {"tag": each})]
        reply = self.call("POST", f"/{index}/_bulk", "\n".join(lines) + "\n")
        assert not reply["errors"], reply
        self.documents[index] = ids

    def wait_for_green(self):
        self.call("GET", "/_cluster/health?wait_for_status=green&wait_for_no_relocating_shards=true&timeout=120s")

    def assert_every_document_is_there(self):
        assert self.documents, "the test indexed nothing"
        self.wait_for_green()
        self.call("POST", "/_refresh")
        for index, ids in self.documents.items():
            hits = self.call("GET", f"/{index}/_search?size={len(ids) + 1}")["hits"]["hits"]
            assert {hit["_source"]["tag"] for hit in hits} == ids, f"index {index} lost documents"

    def node_settings(self):
        """Each member's settings, by its name."""
        nodes = self.call("GET", "/_nodes/settings?flat_settings=true")["nodes"]
        return {node["name"]: node["settings"] for node in nodes.values()}

    def elected_master(self):
        return self.call("GET", "/_cat/master?format=json")[0]["node"]

    def holders(self, index):
        shards = self.call("GET", f"/_cat/shards/{index}?format=json")
        return {shard["node"] for shard in shards if shard["state"] == "STARTED"}

    def lasting_state(self):
        """What must be the same after any edit as before it."""
        wanted = "metadata.cluster_uuid,metadata.cluster_coordination"
        metadata = self.call("GET", f"/_cluster/state/metadata?filter_path={wanted}")["metadata"]
        return {
            "uuid": metadata["cluster_uuid"],
            "voting exclusions": metadata["cluster_coordination"].get("voting_config_exclusions", []),
            "settings": self.call("GET", "/_cluster/settings?flat_settings=true"),
        }
