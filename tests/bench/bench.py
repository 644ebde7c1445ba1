"""The benchmark's phases. Runs inside the lab's network."""

import asyncio
import contextlib
import statistics
import sys
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from engine import Engines
from kube import Api, Json, Key, cluster_of, key_of
from meter import Operator, Usage

GROUP = "elasticsearch.k8s.elastic.co/v1"
NAMESPACES, NODES, VERSION = 10, 3, "8.19.0"
EDITS, HUNG = 10, 5
IDLE_S, QUIET_S, NOTICE_S, EDIT_DEADLINE_S = 60, 10, 30, 60


@dataclass
class Results:
    figures: dict[str, float] = field(default_factory=dict)
    missed: list[str] = field(default_factory=list)
    requests: dict[str, Json] = field(default_factory=dict)  # by phase


class Bench:
    def __init__(self, api: Api, engines: Engines, operator: Operator, size: int, results: Results) -> None:
        self.api, self.engines, self.operator, self.results = api, engines, operator, results
        self.wanted = {(f"fleet-{number % NAMESPACES}", f"c{number:04}"): NODES for number in range(size)}
        self.replicas: dict[Key, int] = {}
        self.ready: set[Key] = set()
        self.changed = asyncio.Event()
        self.deadline_s = 120 + 10 * size  # for whatever involves the whole fleet
        self.quiet_cores = 0.1 + size / 5000  # above polling, far below working

    async def watch_clusters(self) -> None:
        async for _, cluster in self.api.watch(f"/apis/{GROUP}/elasticsearches"):
            if (key := key_of(cluster)) not in self.wanted:
                continue
            goal = {"phase": "Ready", "health": "green", "availableNodes": self.wanted[key]}
            goal["observedGeneration"] = cluster["metadata"]["generation"]
            (self.ready.add if goal.items() <= cluster.get("status", {}).items() else self.ready.discard)(key)
            self.changed.set()

    async def watch_sets(self) -> None:
        async for _, stateful_set in self.api.watch("/apis/apps/v1/statefulsets"):
            self.replicas[cluster_of(stateful_set)] = stateful_set["spec"]["replicas"]
            self.changed.set()

    def record(self, phase: str, **figures: float) -> None:
        self.results.figures |= {f"{phase}.{name}": round(value, 3) for name, value in figures.items()}
        self.log(phase, **figures)

    def log(self, phase: str, **figures: float) -> None:
        print(f"fleet: {phase}:", *(f"{name}={value:.6g}" for name, value in figures.items()), file=sys.stderr)

    def record_usage(self, phase: str, used: Usage) -> None:
        self.results.requests[phase] = {"api": dict(used.api.most_common()), "engine": dict(used.engine.most_common())}
        api = {"api_writes": used.writes, "api_reads": used.reads, "lease_requests": used.leases}
        self.record(phase, cpu_s=used.cpu, **api, engine_requests=used.engine.total())

    def record_memory(self, phase: str) -> None:
        read = self.operator.mebibytes
        self.record(phase, rss_mib=read("VmRSS"), anonymous_mib=read("RssAnon"), peak_rss_mib=read("VmHWM"))

    def miss(self, phase: str, what: str, seconds: float) -> None:
        self.results.missed.append(f"{phase}: {what} within {seconds} s")
        print("fleet: MISSED", self.results.missed[-1], file=sys.stderr)

    async def until(self, condition: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition():
            self.operator.check()
            if time.monotonic() > deadline:
                return False
            self.changed.clear()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.changed.wait(), 1)
        return True

    async def until_ready(self, phase: str, keys: set[Key], seconds: float) -> bool:
        if not (done := await self.until(lambda: keys <= self.ready, seconds)):
            self.miss(phase, f"{len(keys - self.ready)} of {len(keys)} clusters not Ready and green", seconds)
        return done

    async def until_all_ready(self, phase: str) -> bool:
        return await self.until_ready(phase, set(self.wanted), self.deadline_s)

    async def until_quiet(self, phase: str) -> Usage:
        """Waits for QUIET_S with no write and little CPU. Returns the totals after them, dated at their start."""
        samples = deque([self.operator.usage()], maxlen=QUIET_S + 1)
        for _ in range(self.deadline_s):
            await asyncio.sleep(1)
            samples.append(self.operator.usage())
            used = samples[-1] - samples[0]
            if len(samples) > QUIET_S and not used.writes and used.cpu / used.seconds < self.quiet_cores:
                return replace(samples[-1], seconds=samples[0].seconds)
        self.miss(phase, "not quiet", self.deadline_s)
        return samples[-1]

    async def grow(self, key: Key, deadline_s: float) -> float | None:
        """Adds a node to the resource. Returns the seconds until its StatefulSet follows, or None at the deadline."""
        self.wanted[key] += 1
        self.ready.discard(key)
        patch = [{"op": "replace", "path": "/spec/nodeSets/0/count", "value": self.wanted[key]}]
        start = time.monotonic()
        await self.api.call("PATCH", f"/apis/{GROUP}/namespaces/{key[0]}/elasticsearches/{key[1]}", patch)
        acted = await self.until(lambda: self.replicas.get(key) == self.wanted[key], deadline_s)
        return time.monotonic() - start if acted else None

    async def empty(self) -> bool:
        if not (watching := await self.until(lambda: "watch elasticsearches" in self.operator.usage().api, 120)):
            self.miss("empty", "no watch on the resource", 120)
        await self.until_quiet("empty")
        self.record_memory("empty")
        return watching

    async def create(self) -> bool:
        start, size = self.operator.usage(), len(self.wanted)
        spec = {"version": VERSION, "nodeSets": [{"name": "default", "count": NODES}]}
        for namespace, name in self.wanted:
            cluster = {"apiVersion": GROUP, "kind": "Elasticsearch", "metadata": {"name": name}, "spec": spec}
            await self.api.call("POST", f"/apis/{GROUP}/namespaces/{namespace}/elasticsearches", cluster)
        if not await self.until_all_ready("create"):
            self.record_usage("create", self.operator.usage() - start)
            return False
        self.record("create", ready_s=time.monotonic() - start.seconds)
        used = await self.until_quiet("create") - start
        self.record_usage("create", used)
        self.record("create", control_plane_cpu_s=used.control_plane_cpu)
        self.record(
            "create.per_cluster", cpu_s=used.cpu / size, api_writes=used.writes / size, api_reads=used.reads / size
        )
        return True

    async def idle(self) -> None:
        start = self.operator.usage()
        clusters = self.engines.clusters.values()
        for cluster in clusters:
            cluster.health_age_max = 0
        await asyncio.sleep(IDLE_S)
        now = time.monotonic()
        self.record_usage("idle", self.operator.usage() - start)
        self.record("idle", health_age_s=max(max(c.health_age_max, now - c.health_read_at) for c in clusters))
        self.record_memory("idle")

    async def edit(self, phase: str, keys: list[Key]) -> None:
        """Edits one cluster at a time, each once the last is Ready again. The first miss ends the phase."""
        latencies: list[float] = []
        for number in range(EDITS):
            key = keys[number % len(keys)]
            if (seconds := await self.grow(key, EDIT_DEADLINE_S)) is None:
                self.miss(phase, f"no action on edit {number + 1} of {EDITS}", EDIT_DEADLINE_S)
                return
            latencies.append(seconds * 1000)
            if not await self.until_ready(phase, {key}, EDIT_DEADLINE_S):
                return
            await asyncio.sleep(1)
        self.record(phase, median_ms=statistics.median(latencies), worst_ms=max(latencies))

    async def edit_beside_hung(self) -> None:
        keys = list(self.wanted)[::-1]
        count = min(HUNG, len(keys) - 1)
        self.engines.hang(keys[:count])
        await asyncio.sleep(NOTICE_S)  # for the operator's own polling to run into them
        await self.edit("hung", keys[count:])
        self.engines.heal()
        await self.until_all_ready("hung")
        await self.until_quiet("hung")

    async def restart(self) -> None:
        await asyncio.to_thread(self.operator.stop)
        self.operator.start()
        start = self.operator.usage()
        # The middle of the API server's listing, so that no order of resync is favoured.
        if (seconds := await self.grow(sorted(self.wanted)[len(self.wanted) // 2], self.deadline_s)) is None:
            self.miss("restart", "no action on the edit", self.deadline_s)
            return
        self.record("restart", action_s=seconds)
        await self.until_all_ready("restart")
        used = await self.until_quiet("restart") - start
        self.record("restart", quiet_s=used.seconds)
        self.record_usage("restart", used)
        self.record_memory("restart")

    async def change(self, key: Key, number: int) -> None:
        """In turn: a pod more, a pod fewer, and a rolling restart."""
        self.wanted[key] += (1, -1, 0)[number % 3]
        self.ready.discard(key)
        patch: list[Json] = [{"op": "replace", "path": "/spec/nodeSets/0/count", "value": self.wanted[key]}]
        if number % 3 == 2:
            patch.append({"op": "add", "path": "/spec/nodeSets/0/config", "value": {"node.attr.edit": str(number)}})
        await self.api.call("PATCH", f"/apis/{GROUP}/namespaces/{key[0]}/elasticsearches/{key[1]}", patch)

    async def soak(self, seconds: int) -> None:
        """Edits one cluster after another, and samples the memory after each quarter of the time."""
        keys, start, edits = list(self.wanted), time.monotonic(), 0
        for quarter in range(1, 5):
            while time.monotonic() - start < seconds * quarter / 4:
                key = keys[edits // 3 % len(keys)]
                await self.change(key, edits)
                edits += 1
                if not await self.until_ready("soak", {key}, 2 * EDIT_DEADLINE_S):
                    return
            self.record(f"soak.{quarter}", edits=edits, rss_mib=self.operator.mebibytes("VmRSS"))

    async def run(self, idle_only: bool) -> bool:
        if not (await self.empty() and await self.create()):
            return False
        await self.idle()
        if idle_only:
            return True
        await self.edit("edit", list(self.wanted))
        await self.edit_beside_hung()
        await self.restart()
        return True
