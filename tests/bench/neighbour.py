"""Measures what a healthy cluster and the operator notice of a tenant who does not cooperate."""

import asyncio
import statistics
import time
from collections import Counter

import tenant
from bench import EDIT_DEADLINE_S, Bench
from kube import Key

MEMORY_MIB_MAX, ACTION_MS_MAX = 128, 1000
LEASES = "/apis/coordination.k8s.io/v1/namespaces/default/leases"


class Neighbour:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._counts: Counter[str] = Counter()
        self._latencies_ms: list[float] = []  # from sending an edit until Drover's write reaches the API server
        self._round_trips_ms: list[float] = []  # until a watch shows that write
        self._renewal_gap_s = 0.0

    async def _watch_leases(self) -> None:
        holders: dict[str, str] = {}
        renewed: dict[str, float] = {}
        async for event, lease in self._bench.api.watch(LEASES):
            name, holder, now = lease["metadata"]["name"], lease["spec"].get("holderIdentity"), time.monotonic()
            gap_s = now - renewed.get(name, now)
            self._renewal_gap_s = max(self._renewal_gap_s, gap_s)
            expired = gap_s > lease["spec"]["leaseDurationSeconds"]
            self._counts["leases_lost"] += event != "MODIFIED" or holders.setdefault(name, holder) != holder or expired
            renewed[name] = now

    async def _count_phases(self) -> None:
        """Shows how far the tenant's resources get. A resource counts once in each phase of each generation."""
        seen = set()
        async for _, resource in self._bench.api.watch(tenant.RESOURCES):
            status = resource.get("status", {})
            if (
                "phase" in status
                and (key := (resource["metadata"]["uid"], status.get("observedGeneration"), status["phase"]))
                not in seen
            ):
                seen.add(key)
                self._counts[f"phase_{status['phase']}"] += 1

    async def _count_actions(self, output: asyncio.StreamReader) -> None:
        async for line in output:
            self._counts[line.decode().strip()] += 1
        self._bench.results.missed.append("tenant: its process has ended")

    async def _edit(self, key: Key) -> bool:
        """Times the adding of a node, and then takes it away again."""
        bench, sent = self._bench, time.time()
        if (seconds := await bench.grow(key, EDIT_DEADLINE_S)) is None:
            bench.miss("tenant", "no action on the neighbour's edit", EDIT_DEADLINE_S)
            return False
        self._round_trips_ms.append(seconds * 1000)
        if not await bench.until_ready("tenant", {key}, 2 * EDIT_DEADLINE_S):
            return False
        bench.operator.usage()
        self._latencies_ms.append((min(at for at in bench.operator.set_writes[key[0]] if at > sent) - sent) * 1000)
        await bench.change(key, 1)
        return await bench.until_ready("tenant", {key}, 2 * EDIT_DEADLINE_S)

    def _report(self) -> None:
        bench, latencies = self._bench, self._latencies_ms or [0.0]
        late = sum(each > ACTION_MS_MAX for each in latencies)
        bench.record("tenant", **self._counts, lease_renewal_gap_s=self._renewal_gap_s)
        bench.record("tenant", edits=len(latencies), median_ms=statistics.median(latencies), worst_ms=max(latencies))
        bench.record("tenant", worst_round_trip_ms=max(self._round_trips_ms, default=0))
        bench.record_memory("tenant")
        for is_missed, what in (
            (bench.operator.mebibytes("VmHWM") >= MEMORY_MIB_MAX, f"the operator took {MEMORY_MIB_MAX} MiB or more"),
            (self._counts["leases_lost"] > 0, "the operator lost a Lease"),
            (late > 0, f"{late} of the neighbour's {len(latencies)} edits waited over {ACTION_MS_MAX} ms"),
        ):
            if is_missed:
                bench.results.missed.append(f"tenant: {what}")

    async def measure(self, seconds: int, seed: int) -> None:
        process = await tenant.start(seed)
        assert process.stdout is not None
        await process.stdout.readline()
        try:
            async with asyncio.TaskGroup() as group:
                watches = self._watch_leases(), self._count_phases(), self._count_actions(process.stdout)
                tasks = [group.create_task(watch) for watch in watches]
                key, start, minutes = next(iter(self._bench.wanted)), time.monotonic(), 0
                while time.monotonic() - start < seconds and await self._edit(key):
                    if time.monotonic() - start > 60 * (minutes + 1):
                        minutes += 1
                        memory = self._bench.operator.mebibytes
                        self._bench.log(
                            f"minute {minutes}",
                            rss_mib=memory("VmRSS"),
                            peak_rss_mib=memory("VmHWM"),
                            worst_ms=max(self._latencies_ms),
                        )
                    await asyncio.sleep(2)
                for task in tasks:
                    task.cancel()
        finally:
            process.kill()
            await process.wait()
        self._report()
