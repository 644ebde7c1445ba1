"""A tenant who does not cooperate: applies random resources that the CRD accepts, and rewrites the Secrets they name.

It is a process of its own, so that building them does not delay the benchmark's clock. It runs until it is ended."""

import asyncio
import contextlib
import os
import random
import subprocess
import sys
from http import HTTPStatus
from pathlib import Path

from kube import Api, ApiError, Json
from lists import LISTS, new_spec

NAMESPACE = "leases-tenant"
# The hollow engine answers the last of them with a huge error.
CLUSTERS = "leases", "second", "third", "garbled"
RESOURCES = f"/apis/elasticsearch.k8s.elastic.co/v1/namespaces/{NAMESPACE}/elasticsearches"
SECRETS = f"/api/v1/namespaces/{NAMESPACE}/secrets"
SECRET_COUNT, LARGE_SECRETS, LARGE_BYTES = 200, 100, 900_000
RESOURCE_ITEMS_MAX = 25_000  # The API server takes no resource with many more.
# The control plane shares the cores, so the tenant's pods are limited as a real one's would be.
QUOTA = {"hard": {"pods": "12", "persistentvolumeclaims": "24"}}

ODD_SETTINGS: list[Json] = [
    {"node": {"roles": "master, data ,ingest"}},
    {"node.roles": ["data", "master", "data"]},
    {"node": {"attr.zone": "${ZONE:none}", "store": {"allow_mmap": "false"}}},
    {"cluster.routing.allocation.exclude._name": ["a", "b*"], "path": {"repo": "/one,/two"}},
    {"a": {"b": {"c": [{"d": 1.5}, None, []]}}, "text": 'é \\ "\n\t{{x}} $(y) %s'},
    {"node.attr.long": "x" * 100_000},
]
ODD_RESOURCES = [{"cpu": "2000m", "memory": "4096Mi"}, {"cpu": 2, "memory": "4Gi"}, {"cpu": "0.2e1", "memory": 2**32}]


def roles_file(number: int, rng: random.Random) -> str:
    """Either thousands of roles, or a few whose aliases expand to tens of thousands of values."""
    if number % 2:
        return "".join(f"r{number}x{each}: {{cluster: [monitor]}}\r\n" for each in range(rng.randrange(1, 4000)))
    lines = [f"r{number}l0: &l0 {{cluster: [{','.join('x' * 10)}]}}"]
    lines += [
        f"r{number}l{at}: &l{at} {{m: [{','.join([f'*l{at - 1}'] * rng.randrange(10, 30))}]}}" for at in (1, 2, 3)
    ]
    return "\n".join(lines)


def secret_content(kind: str, number: int, rng: random.Random) -> Json:
    if kind == "roles":
        return {"roles.yml": roles_file(number, rng)}
    if kind == "user":
        return {"username": f"user{number}", "password": rng.randbytes(12).hex(), "roles": "viewer"}
    is_large = 3 <= number < 3 + LARGE_SECRETS
    return {f"s3.client.c{number}.access_key": rng.randbytes(LARGE_BYTES // 2 if is_large else 10).hex()}


def random_spec(rng: random.Random) -> Json:
    spec = new_spec()
    group = spec["nodeSets"][0]
    group["count"] = rng.choice([1, 1, 3, 3, 900])
    group["config"] = dict(rng.choice(ODD_SETTINGS))
    group["podTemplate"]["spec"]["containers"][0]["resources"] = {"limits": rng.choice(ODD_RESOURCES)}
    names = rng.sample(sorted(LISTS), rng.choice([1, 1, 2, 2, 3, 6, len(LISTS)]))
    for name in names:
        size = min(int(LISTS[name].usual * 10 ** rng.uniform(0, 3.5)), RESOURCE_ITEMS_MAX // len(names))
        if name in ("secure settings", "roles", "users", "remote clusters", "groups") and rng.random() < 0.9:
            size = min(size, rng.choice([15, 60, 99]))
        LISTS[name].fill(spec, size)
        if name == "mounts" and "volumes" not in names:
            LISTS["volumes"].fill(spec, size)
    if rng.random() < 0.2:
        spec["nodeSets"][1:] = [group | {"name": other["name"]} for other in spec["nodeSets"][1:8]]
    return spec


class Tenant:
    def __init__(self, seed: int) -> None:
        self._api, self._rng = Api(Path(os.environ["LAB_STATE"], "pki")), random.Random(seed)

    async def prepare(self) -> None:
        await self._api.call("POST", "/api/v1/namespaces", {"metadata": {"name": NAMESPACE}})
        quota = {"metadata": {"name": "tenant"}, "spec": QUOTA}
        await self._api.call("POST", f"/api/v1/namespaces/{NAMESPACE}/resourcequotas", quota)
        for kind in "keys", "roles", "user":
            for number in range(SECRET_COUNT):
                content = secret_content(kind, number, self._rng)
                await self._api.call("POST", SECRETS, {"metadata": {"name": f"{kind}-{number}"}, "stringData": content})

    async def _apply(self, name: str) -> None:
        spec = random_spec(self._rng)
        try:
            await self._api.call("PATCH", f"{RESOURCES}/{name}", [{"op": "replace", "path": "/spec", "value": spec}])
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            head = {"apiVersion": "elasticsearch.k8s.elastic.co/v1", "kind": "Elasticsearch"}
            await self._api.call("POST", RESOURCES, head | {"metadata": {"name": name}, "spec": spec})

    async def act(self) -> str:
        """Returns what it did."""
        name, choice = self._rng.choice(CLUSTERS), self._rng.random()
        if choice < 0.1:
            await self._api.call("DELETE", f"{RESOURCES}/{name}")
            return "deleted"
        if choice < 0.3:
            kind, number = self._rng.choice(["keys", "roles", "user"]), self._rng.randrange(15)
            await self._api.call(
                "PATCH", f"{SECRETS}/{kind}-{number}", {"stringData": secret_content(kind, number, self._rng)}
            )
            return "changed_secret"
        await self._apply(name)
        return "applied"


async def main(seed: int) -> None:
    tenant = Tenant(seed)
    await tenant.prepare()
    while True:
        did = "refused_by_api"
        with contextlib.suppress(ApiError):
            did = await tenant.act()
        print(did, flush=True)
        await asyncio.sleep(1)


async def start(seed: int) -> asyncio.subprocess.Process:
    """The process prints a word for each thing that it does, once the Secrets exist."""
    return await asyncio.create_subprocess_exec(sys.executable, "-B", __file__, str(seed), stdout=subprocess.PIPE)


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1])))
