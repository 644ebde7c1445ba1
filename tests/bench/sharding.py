"""Several replicas: how they divide the fleet, how fast one is replaced, and whether a cluster ever has two writers."""

import asyncio
import json
import re
import signal
import time
from pathlib import Path
from urllib.parse import unquote

from bench import Bench
from kube import Json, Key
from meter import NAMESPACE, USER_PREFIX, Operator

BUCKETS, PAUSE_S, SERVED_S, DEADLINE_S = 64, 25, 20, 90
LEASE = f"/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases/drover"


def bucket_of(key: Key) -> int:
    value = 0x811C9DC5
    for byte in "/".join(key).encode():
        value = (value ^ byte) * 0x01000193 % 2**32
    return value % BUCKETS


def audit_events(log: Path, offset: int) -> list[Json]:
    with log.open("rb") as audit:
        audit.seek(offset)
        events = [json.loads(line) for line in audit if line.endswith(b"\n") and USER_PREFIX.encode() in line]
    return sorted(events, key=lambda event: event["requestReceivedTimestamp"])


def account_of(event: Json) -> str:
    return str(event["user"]["username"]).removeprefix(USER_PREFIX)


def listed_buckets(event: Json) -> set[int] | None:
    """The buckets that a list or watch of pods selects, or None for any other request."""
    if event["verb"] not in ("list", "watch") or event.get("objectRef", {}).get("resource") != "pods":
        return None
    found = re.search(r"\(([0-9,]+)\)", unquote(event["requestURI"]))
    return {int(each) for each in found[1].split(",")} if found else set(range(BUCKETS))


def count_second_writers(events: list[Json], first: str) -> tuple[int, int]:
    """Returns the writes, and those of a replica that is not the last to have listed the cluster's bucket."""
    holder = dict.fromkeys(range(BUCKETS), first)
    writes = clashes = 0
    for event in events:
        account, target = account_of(event), event.get("objectRef", {})
        if event["verb"] == "list" and (buckets := listed_buckets(event)) is not None:
            holder |= dict.fromkeys(buckets, account)
        cluster = re.search(r"c\d{4}", target.get("name", ""))
        if event["verb"] in ("get", "list", "watch") or event["stage"] != "ResponseComplete" or not cluster:
            continue
        writes += 1
        clashes += holder[bucket_of((target["namespace"], cluster[0]))] != account
    return writes, clashes


async def share_sizes(bench: Bench) -> list[int]:
    table = (await bench.api.call("GET", LEASE))["metadata"]["annotations"]["drover.operator/shares"]
    return [int(line.split()[2], 16).bit_count() for line in table.splitlines()]


async def until_even(bench: Bench, replicas: int) -> None:
    start = time.monotonic()
    while len(sizes := await share_sizes(bench)) != replicas or sum(sizes) != BUCKETS or max(sizes) - min(sizes) > 1:
        if time.monotonic() - start > DEADLINE_S:
            bench.miss("sharding", f"no even shares among {replicas}", DEADLINE_S)
            return
        await asyncio.sleep(0.5)
    await asyncio.sleep(10)  # for the lists


def watched(bench: Bench, offset: int) -> dict[str, list[Key]]:
    """The clusters that each replica's latest watch of pods selects."""
    latest = {
        account_of(event): buckets
        for event in audit_events(bench.operator.audit, offset)
        if (buckets := listed_buckets(event)) is not None
    }
    return {account: [key for key in bench.wanted if bucket_of(key) in buckets] for account, buckets in latest.items()}


def one_of_each_bucket(keys: list[Key]) -> list[Key]:
    return list({bucket_of(key): key for key in keys}.values())


async def edit_all(bench: Bench, phase: str, keys: list[Key]) -> None:
    """Records how long the last of them waits for its action."""
    waits = await asyncio.gather(*(bench.grow(key, DEADLINE_S) for key in keys))
    bench.record(phase, served_again_s=(slowest := max(wait or DEADLINE_S for wait in waits)))
    if slowest > SERVED_S:
        bench.miss(phase, "not served again", SERVED_S)


async def pause(bench: Bench, replica: Operator, keys: list[Key]) -> None:
    """Stops it in the middle of work, edits its clusters while it is stopped, and again as it wakes."""
    await asyncio.gather(*(bench.change(key, 2) for key in keys))
    await asyncio.sleep(0.5)
    replica.signal(signal.SIGSTOP)
    try:
        await asyncio.gather(edit_all(bench, "sharding.pause", keys), asyncio.sleep(PAUSE_S))
    finally:
        replica.signal(signal.SIGCONT)
    await edit_all(bench, "sharding.wake", keys)


async def measure_sharding(bench: Bench, count: int) -> None:
    offset = bench.operator.audit.stat().st_size
    others = [bench.operator.replica(f"replica-{number}") for number in range(1, count)]
    try:
        await until_even(bench, count)
        shares = watched(bench, offset)
        bench.record(
            "sharding",
            largest_share=max(map(len, shares.values())) / len(bench.wanted),
            largest_rss_mib=max(each.mebibytes("VmRSS") for each in others),
        )
        if len(shares) != count or sorted(key for keys in shares.values() for key in keys) != sorted(bench.wanted):
            bench.results.missed.append("sharding: the replicas' watches do not divide the fleet")
        await pause(bench, others[0], one_of_each_bucket(shares[others[0].account])[:8])
        await until_even(bench, count)
        await bench.until_all_ready("sharding")

        orphans = one_of_each_bucket(watched(bench, offset)[others[-1].account])
        others[-1].signal(signal.SIGKILL)
        await edit_all(bench, "sharding.kill", orphans)
        await bench.until_all_ready("sharding")
        writes, clashes = count_second_writers(audit_events(bench.operator.audit, offset), bench.operator.account)
        bench.record("sharding", writes=writes, second_writers=clashes)
        if clashes or not writes:
            bench.results.missed.append(f"sharding: {clashes} writes by a second writer")
    finally:
        for each in others:
            each.stop()
