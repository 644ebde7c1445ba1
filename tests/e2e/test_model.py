"""Plays each script against the simulator's model and against the real servers, and compares what they answer.

A script yields (what, answer) with nothing in it that depends on IDs, names or which node was chosen. Where the two
differ, the real server is right. With RECORD_REPLIES=1 the engine's replies are also saved in tests/unit/replies/.
"""

import json
import os
import subprocess

import pytest
from cluster import node_set
from worlds import ENABLE, EXCLUDE, LONG_POLL, READS, ROOT, VOTING, Model, RealApi, RealEngine

pytestmark = pytest.mark.slow

WRONG_UID = "00000000-0000-4000-8000-000000000000"


@pytest.fixture(scope="module")
def simulator():
    target = f"{os.environ.get('BUILD', 'build')}/sim"
    subprocess.run(["make", "--silent", target], cwd=ROOT, check=True)
    return ROOT / target


@pytest.fixture
def model(simulator):
    with subprocess.Popen([simulator, "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Model(process)


@pytest.fixture
def real_api(cluster, tmp_path):
    path = tmp_path / "api"
    with subprocess.Popen(["kubectl", "proxy", f"--unix-socket={path}"], stdout=subprocess.PIPE) as proxy:
        try:
            assert proxy.stdout.readline(), "kubectl proxy did not start"
            yield RealApi(cluster.namespace, path)
        finally:
            proxy.terminate()


@pytest.fixture(scope="module")
def three_nodes(module_cluster):
    group = node_set("main", 3)
    group["config"]["node.roles"] = ["master", "data"]
    module_cluster.start(group, security={"enabled": False})
    return module_cluster


@pytest.fixture
def real_engine(three_nodes):
    world = RealEngine(three_nodes)
    yield world
    world.reset()


def compare(script, model, real):
    modelled, seen = list(script(model)), list(script(real))
    assert seen
    print(*seen, sep="\n")
    pairs = zip(modelled, seen, strict=True)
    differences = [f"{what}:\n  model {ours}\n  real  {truth}" for (what, ours), (_, truth) in pairs if ours != truth]
    if differences:
        pytest.fail("\n".join(differences), pytrace=False)


class Probe:
    """A StatefulSet with no pods, written as operator/kube/kind.c writes."""

    def __init__(self, world):
        self.world = world
        self.path = f"/apis/apps/v1/namespaces/{world.namespace}/statefulsets/x-es-probe"

    def apply(self, note, size="1Gi", **preconditions):
        labels = {"drover.operator/group": "probe"}
        pod = {
            "metadata": {"labels": labels, "annotations": {"note": "none"}},
            "spec": {"containers": [{"name": "none", "image": "none"}]},
        }
        claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
        body = {
            "apiVersion": "apps/v1",
            "kind": "StatefulSet",
            "metadata": {"name": "x-es-probe", "labels": labels, "annotations": {"note": note}, **preconditions},
            "spec": {
                "replicas": 0,
                "serviceName": "none",
                "selector": {"matchLabels": labels},
                "template": pod,
                "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}],
            },
        }
        body["metadata"] |= self.world.ownership()
        path = f"{self.path}?fieldManager=drover&force=true"
        return self.outcome(self.world.api("PATCH", path, "application/apply-patch+yaml", json.dumps(body)))

    def merge(self, note, **preconditions):
        body = json.dumps({"metadata": {"annotations": {"note": note}, **preconditions}})
        path = f"{self.path}?fieldManager=drover"
        return self.outcome(self.world.api("PATCH", path, "application/merge-patch+json", body))

    def delete(self, **preconditions):
        body = json.dumps({"apiVersion": "v1", "kind": "DeleteOptions", "preconditions": preconditions})
        return self.outcome(self.world.api("DELETE", self.path, "application/json", body))

    def get(self):
        return json.loads(self.world.api("GET", self.path)[1])

    def outcome(self, reply):
        print(type(self.world).__name__, reply[0], json.loads(reply[1]).get("message", ""))
        return {"status": reply[0], "note": self.get().get("metadata", {}).get("annotations", {}).get("note")}

    def create(self):
        """Returns its metadata once its controller has written the status."""
        self.apply("first")
        for _ in range(60):
            if (found := self.get()).get("status", {}).get("observedGeneration"):
                return found["metadata"]
            self.world.wait(1)
        pytest.fail("the StatefulSet was never observed")


def a_resource_version(world):
    probe = Probe(world)
    version = probe.create()["resourceVersion"]
    yield "apply with the current one", probe.apply("second", resourceVersion=version)
    yield "apply with a stale one", probe.apply("third", resourceVersion=version)
    yield "merge with a stale one", probe.merge("third", resourceVersion=version)
    yield "delete with a stale one", probe.delete(resourceVersion=version)


def a_uid(world):
    probe = Probe(world)
    yield "apply to nothing", probe.apply("first", uid=WRONG_UID)
    yield "merge into nothing", probe.merge("first", uid=WRONG_UID)
    yield "delete nothing", probe.delete(uid=WRONG_UID)
    uid = probe.create()["uid"]
    yield "apply with a wrong one", probe.apply("second", uid=WRONG_UID)
    yield "merge with a wrong one", probe.merge("second", uid=WRONG_UID)
    yield "apply with a wrong one and a stale version", probe.apply("second", uid=WRONG_UID, resourceVersion="1")
    yield "delete with a wrong one", probe.delete(uid=WRONG_UID)
    yield "apply with the right one", probe.apply("second", uid=uid)
    yield "delete with the right one", probe.delete(uid=uid)["status"]


def create_only(world):
    probe = Probe(world)
    yield "the first time", probe.apply("first", resourceVersion="1")
    yield "the second time", probe.apply("second", resourceVersion="1")


def changing_claim_templates(world):
    probe = Probe(world)
    probe.create()
    yield "a larger claim", probe.apply("second", size="2Gi")
    yield "the same claim", probe.apply("third")


@pytest.mark.parametrize("script", [a_resource_version, a_uid, create_only, changing_claim_templates])
def test_the_api_server(script, model, real_api):
    compare(script, model, real_api)


def health(world):
    reply = world.read("health")
    counts = ("active", "initializing", "relocating", "unassigned", "delayed_unassigned")
    return {"status": reply["status"], "nodes": reply["number_of_nodes"]} | {k: reply[f"{k}_shards"] for k in counts}


def placement(world, index, node):
    """Each copy's state, and whether that node has it. The primary is first."""
    copies = [(not copy["primary"], copy["state"], copy["node"] == node) for copy in world.copies(index)]
    return [(state, "on the node" if there else "not on it") for _, state, there in sorted(copies)]


def settings(world, node):
    return json.loads(json.dumps(world.read("settings")).replace(node, "NODE"))


def voting(world, node):
    state = world.read("members")
    node_id, coordination = world.ids()[node], state["metadata"]["cluster_coordination"]
    voters, exclusions = coordination["last_committed_config"], coordination["voting_config_exclusions"]
    return {
        "voters": len(voters),
        "the node votes": node_id in voters,
        "the master votes": state["master_node"] in voters,
        "exclusions": json.loads(json.dumps(exclusions).replace(node_id, "ID").replace(node, "NODE")),
    }


def stores(world, node_id):
    """For each index with no primary, whether each copy on disk is that node's."""
    reply = world.read("stores")
    found = {index: each["shards"]["0"]["stores"] for index, each in reply["indices"].items()}
    return reply.get("failures", []), {index: [node_id in store for store in each] for index, each in found.items()}


def excluding_a_node(world):
    world.record("empty", *READS)
    index = world.create_index(1)
    world.write(index)
    (node,) = world.holders(index)
    world.slow_down_recoveries()
    world.put(EXCLUDE, node)
    world.until_health(relocating_shards=1)
    yield "health on the way", health(world)
    yield "the copy on the way", placement(world, index, node)
    world.record("relocating", "health", "shards")
    world.until_still()
    yield "health afterwards", health(world)
    yield "the copy afterwards", placement(world, index, node)


def a_transient_exclude(world, value="retired"):
    index = world.create_index(1)
    (node,) = world.holders(index)
    world.put(EXCLUDE, value, "transient")
    world.put(EXCLUDE, node)
    world.wait(4)
    yield "settings", settings(world, node)
    yield "the copy while it is set", placement(world, index, node)
    world.record("hidden" if value else "hidden-by-empty", "settings")
    world.put(EXCLUDE, None, "transient")
    world.until("the node empty", lambda: node not in world.holders(index))
    yield "settings once it is removed", settings(world, node)


def an_empty_transient_exclude(world):
    return a_transient_exclude(world, "")


def a_copy_with_nowhere_to_go(world):
    index = world.create_index(3)
    world.record("green", "health", "members", "shards")
    node = next(copy["node"] for copy in world.copies(index) if not copy["primary"])
    world.put(EXCLUDE, node)
    world.wait(4)
    yield "health", health(world)
    yield "copies", placement(world, index, node)


def excluding_a_voter(world):
    for key in ("node_ids", "node_names"):
        node = world.followers()[0]
        status, _ = world.ask("POST", f"{VOTING}?{key}={world.ids()[node] if key == 'node_ids' else node}")
        yield f"excluded by {key}", (status, voting(world, node))
        world.record("voter-excluded", "members")
        status, _ = world.ask("DELETE", f"{VOTING}?wait_for_removal=false")
        world.wait(4)
        yield f"cleared after {key}", (status, voting(world, node))


def long_polls(world):
    for condition in ("nodes=%3E%3D3", "no_initializing_shards=true", "no_relocating_shards=true", "nodes=%3E%3D4"):
        status, reply = world.ask("GET", f"{LONG_POLL}wait_for_{condition}")
        yield condition, (status, reply["timed_out"])


def restarts_while_only_primaries_are_allocated(world):
    world.entry = world.master()
    world.put(EXCLUDE, world.entry)  # so that both followers have shards, and no election follows their restarts
    lone, paired = world.create_index(1), world.create_index(2)
    (node,) = world.holders(lone)
    (other,) = world.holders(paired) - {node}
    node_id = world.ids()[node]

    def look(when):
        yield f"health {when}", health(world)
        yield f"copies {when}", [placement(world, index, node) for index in (lone, paired)]
        yield f"stores {when}", stores(world, node_id)

    world.put(ENABLE, "primaries")
    world.evict(node)
    world.until_health(number_of_nodes=2, unassigned_shards=2)
    yield from look("while it is away")
    world.record("node-away", *READS)
    world.write(paired)
    world.until_still("yellow")
    world.wait(4)
    yield from look("once it is back")

    world.evict(other)
    world.until_health(number_of_nodes=2, unassigned_shards=2)
    yield from look("while it has the only copy, a stale one")
    world.record("stale-copy", "health", "shards", "stores")
    world.until_still("yellow")
    world.put(ENABLE, None)
    world.until_still()
    yield "health after the reset", health(world)
    yield "it has a copy again", node in world.holders(paired)


def losing_the_only_voter(world):
    master, (world.entry, excluded) = world.master(), world.followers()
    world.must("POST", f"{VOTING}?node_names={excluded}")
    yield "voting", voting(world, master)["voters"]
    world.evict(master)
    replies = []

    def is_refused():
        replies.append(world.ask("GET", READS["health"]))
        return replies[-1][0] != 200

    world.until("a refusal", is_refused)
    yield "health", (replies[-1][0], replies[-1][1]["error"]["type"])
    world.record("no-master", "health", "settings", "members", "shards")


@pytest.mark.parametrize(
    "script",
    [
        excluding_a_node,
        a_transient_exclude,
        an_empty_transient_exclude,
        a_copy_with_nowhere_to_go,
        excluding_a_voter,
        long_polls,
        restarts_while_only_primaries_are_allocated,
        losing_the_only_voter,
    ],
)
def test_the_engine(script, model, real_engine):
    compare(script, model, real_engine)
