"""The simulator's model and the real servers behind one interface, for the scripts in test_model.py."""

import http.client
import json
import os
import secrets
import socket
import time
from pathlib import Path

from cluster import ENGINE_VERSION
from kube import kubectl, wait_for

ROOT = Path(__file__).resolve().parents[2]
REPLIES = ROOT / "tests/unit/replies" / f"elasticsearch-{ENGINE_VERSION.rpartition('.')[0]}"
EXCLUDE = "cluster.routing.allocation.exclude._name"
ENABLE = "cluster.routing.allocation.enable"
THROTTLE = "indices.recovery.max_bytes_per_sec"

# As esclient/requests.c sends them. tests/unit/test_esclient.c checks that against the recording.
STATE = "/_cluster/state/master_node,blocks,nodes,customs,metadata"
MEMBER_FIELDS = (
    "cluster_uuid,master_node,cluster_manager_node,blocks.global,nodes.*.name,nodes.*.transport_address,"
    "metadata.cluster_uuid_committed,metadata.cluster_coordination,snapshots.snapshots.snapshot"
)
COPY_FIELDS = [f"routing_table.indices.*.shards.*.{key}" for key in ("state", "primary", "node", "relocating_node")]
INDEX_SETTINGS = ("auto_expand_replicas", "routing.allocation.enable")
INDEX_FIELDS = ["metadata.indices.*.state", *(f"metadata.indices.*.settings.index.{key}" for key in INDEX_SETTINGS)]
SHARD_FIELDS = ",".join([*INDEX_FIELDS, *COPY_FIELDS])
READS = {
    "health": "/_cluster/health?master_timeout=1s",
    "settings": "/_cluster/settings?flat_settings=true&master_timeout=1s",
    "members": f"{STATE}?filter_path={MEMBER_FIELDS}&master_timeout=1s",
    "shards": f"{STATE},routing_table?filter_path={MEMBER_FIELDS},{SHARD_FIELDS}&master_timeout=1s",
    "stores": "/_shard_stores?status=red&expand_wildcards=all",
}
LONG_POLL = "/_cluster/health?timeout=10s&filter_path=timed_out&"
VOTING = "/_cluster/voting_config_exclusions"


class World:
    """Three master and data nodes. A subclass has api() and engine(), which return a status and a text."""

    def ask(self, method, path, body=None):
        status, text = self.engine(method, path, "" if body is None else json.dumps(body))
        return status, json.loads(text or "{}")

    def must(self, method, path, body=None):
        status, reply = self.ask(method, path, body)
        assert 200 <= status < 300, f"{method} {path}: {status} {reply}"
        return reply

    def read(self, what):
        return self.must("GET", READS[what])

    def put(self, name, value, layer="persistent"):
        self.must("PUT", "/_cluster/settings", {layer: {name: value}})

    def until_health(self, **wanted):
        self.until(f"health {wanted}", lambda: wanted.items() <= self.ask("GET", READS["health"])[1].items())

    def until_still(self, status="green", nodes=3):
        quiet = {"relocating_shards": 0, "initializing_shards": 0, "number_of_in_flight_fetch": 0}
        self.until_health(status=status, number_of_nodes=nodes, **quiet)

    def ids(self):
        return {node["name"]: node_id for node_id, node in self.read("members")["nodes"].items()}

    def master(self):
        state = self.read("members")
        return state["nodes"][state["master_node"]]["name"]

    def followers(self):
        return sorted(set(self.ids()) - {self.master()})

    def copies(self, index):
        """With names for IDs."""
        state = self.read("shards")
        name = {None: None} | {node_id: node["name"] for node_id, node in state["nodes"].items()}
        copies = state["routing_table"]["indices"][index]["shards"]["0"]
        return [copy | {key: name[copy[key]] for key in ("node", "relocating_node")} for copy in copies]

    def holders(self, index):
        return {copy["node"] for copy in self.copies(index)} - {None}


class Model(World):
    namespace = "n"
    entry = "x-es-main-0"

    def __init__(self, process):
        self.process = process
        self.indices = 0
        self.command("apply main=3,master,data")
        self.until_still()

    def command(self, *words):
        print(*filter(None, words), file=self.process.stdin, flush=True)
        status, _, text = self.process.stdout.readline().partition(" ")
        assert status, f"the simulator gave up on {words}"
        return int(status), text.strip()

    def api(self, method, path, content_type="", body=""):
        return self.command("api", method, path, content_type, body)

    def ownership(self):
        """The model takes a StatefulSet for garbage unless the resource owns it."""
        _, resource = self.api("GET", "/apis/elasticsearch.k8s.elastic.co/v1/namespaces/n/elasticsearches/x")
        return {"ownerReferences": [{"uid": json.loads(resource)["metadata"]["uid"]}]}

    def engine(self, method, path, body=""):
        return self.command("engine", self.entry, method, path, body)

    def create_index(self, copies):
        self.command("index", str(copies))
        self.indices += 1
        self.until_still()
        return f"index-{self.indices - 1}"

    def evict(self, pod):
        self.command("evict", pod)

    def wait(self, seconds):
        self.command("wait", str(seconds))

    def until(self, what, check):
        """Each request takes a few simulated milliseconds, so no state is missed."""
        assert any(check() for _ in range(10000)), f"the model never showed {what}"

    def write(self, index):
        """The model's indices are written to all the time."""

    def slow_down_recoveries(self):
        """Polling is fast enough to see them."""

    def record(self, scene, *reads):
        """Only real replies are kept."""


class RealApi:
    wait = staticmethod(time.sleep)

    def __init__(self, namespace, socket_path):
        self.namespace = namespace
        self.socket_path = socket_path

    def ownership(self):
        return {}

    def api(self, method, path, content_type="", body=""):
        connection = http.client.HTTPConnection("localhost")
        with socket.socket(socket.AF_UNIX) as connection.sock:
            connection.sock.settimeout(60)
            connection.sock.connect(str(self.socket_path))
            connection.request(method, path, body, {"Content-Type": content_type} if body else {})
            reply = connection.getresponse()
            return reply.status, reply.read().decode()


class RealEngine(World):
    def __init__(self, cluster):
        self.namespace = cluster.namespace
        self.entry = min(cluster.pod_names("main", 3))
        self.indices = []

    def engine(self, method, path, body=""):
        """Asks one pod, as Drover does: the Service has no endpoint while there is no master."""
        curl = ["curl", "--silent", "--show-error", "--max-time", "60", "--write-out", r"\n%{http_code}", "-X", method]
        if body:
            curl += ["--header", "Content-Type: application/json", "--data-binary", body]
        in_pod = ["-n", self.namespace, "exec", self.entry, "-c", "elasticsearch", "--"]
        text, _, status = kubectl(*in_pod, *curl, f"http://localhost:9200{path}").rpartition("\n")
        return int(status), text

    def create_index(self, copies):
        index = f"index-{len(self.indices)}"
        self.indices.append(index)
        # A restart takes less than the default minute in the model, and may take more here.
        settings = {"number_of_replicas": copies - 1, "unassigned.node_left.delayed_timeout": "10m"}
        self.must("PUT", f"/{index}", {"settings": settings})
        self.until_still()
        return index

    def evict(self, pod):
        kubectl("-n", self.namespace, "delete", "pod", pod, "--wait=false")

    def wait(self, seconds):
        time.sleep(seconds)

    def until(self, what, check):
        wait_for(what, check, seconds=180)

    def write(self, index):
        self.must("POST", f"/{index}/_doc", {"text": secrets.token_hex(1000)})
        self.must("POST", f"/{index}/_flush")

    def slow_down_recoveries(self):
        self.put(THROTTLE, "1kb")

    def record(self, scene, *reads):
        if not os.environ.get("RECORD_REPLIES"):
            return
        REPLIES.mkdir(parents=True, exist_ok=True)
        (REPLIES / "requests.txt").write_text("".join(f"{read} {path}\n" for read, path in READS.items()))
        for read in reads:
            (REPLIES / f"{scene}.{read}.json").write_text(self.engine("GET", READS[read])[1] + "\n")

    def reset(self):
        self.until_health(number_of_nodes=3)
        for index in self.indices:
            self.must("DELETE", f"/{index}")
        nothing = dict.fromkeys([EXCLUDE, ENABLE, THROTTLE])
        self.must("PUT", "/_cluster/settings", {"persistent": nothing, "transient": nothing})
        self.must("DELETE", f"{VOTING}?wait_for_removal=false")
