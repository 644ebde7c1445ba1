"""Sets the fleet up and runs the phases. Runs inside the lab's network."""

import asyncio
import os
import subprocess
from argparse import Namespace
from pathlib import Path

from bench import NAMESPACES, Bench, Results
from engine import Engines
from kube import Api
from kubelet import POD_NETWORK, Kubelet
from meter import Operator, kubectl, make_namespace
from neighbour import Neighbour
from network import Https, serve_dns
from sharding import measure_sharding


async def prepare(api: Api, crd: Path, noise: int) -> None:
    subprocess.run(["ip", "route", "add", "local", str(POD_NETWORK), "dev", "lo"], check=True)
    kubectl("apply", "--server-side", "-f", str(crd))
    # kubectl fails at once if it looks for a condition before the CRD has any.
    kubectl("wait", "--for=jsonpath={.status.acceptedNames.kind}", "crd", "--all")
    kubectl("wait", "--for=condition=Established", "crd", "--all")
    for number in range(NAMESPACES):
        await api.call("POST", "/api/v1/namespaces", {"metadata": {"name": f"fleet-{number}"}})
    for number in range(noise):
        resource, content = ("secrets", "stringData") if number % 2 else ("configmaps", "data")
        item = {"metadata": {"name": f"noise-{number}"}, content: {"noise": os.urandom(5000).hex()}}
        await api.call("POST", f"/api/v1/namespaces/fleet-{number // 2 % NAMESPACES}/{resource}", item)


async def measure(options: Namespace, results: Results) -> None:
    """Fills in the results, which keep what was measured before a failure."""
    state, engines = Path(os.environ["LAB_STATE"]), Engines()
    api, hollow_api = Api(state / "pki"), Api(state / "pki")  # two, so that an edit never queues behind the kubelet
    await prepare(api, options.crd, options.noise)
    make_namespace()
    operator = Operator("operator", options.command, options.log, state, engines.requests)
    bench = Bench(api, engines, operator, options.clusters, results)
    try:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(Kubelet(hollow_api, engines, tasks).run())
            tasks.create_task(Https(hollow_api, engines, tasks).run())
            tasks.create_task(serve_dns(engines))
            tasks.create_task(bench.watch_clusters())
            tasks.create_task(bench.watch_sets())
            if options.tenant:
                if await bench.empty() and await bench.create():
                    await Neighbour(bench).measure(options.tenant, options.seed)
            elif await bench.run(options.idle_only):
                if options.soak:
                    await bench.soak(options.soak)
                if options.replicas > 1:
                    await measure_sharding(bench, options.replicas)
            for task in asyncio.all_tasks() - {asyncio.current_task()}:
                task.cancel()
    finally:
        operator.stop()
