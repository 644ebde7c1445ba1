#!/usr/bin/env python3
"""Times `drover render` as each list in a resource grows tenfold. Exits 1 if a step takes over 15 times as long."""

import json
import os
import subprocess
import sys
import tempfile
from itertools import pairwise

from lists import LISTS, new_spec

FACTORS = 1, 10, 100, 1000
RATIO_MAX, RUNS = 15, 5


def render(drover: str, names: list[str], factor: int) -> tuple[float, bool]:
    """The least CPU time in milliseconds, and whether the resource was accepted."""
    spec = new_spec()
    for name in names:
        LISTS[name].fill(spec, LISTS[name].usual * factor)
    head = {"apiVersion": "elasticsearch.k8s.elastic.co/v1", "kind": "Elasticsearch", "metadata": {"name": "x"}}
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(head | {"spec": spec}, file)
        file.flush()
        times = []
        for _ in range(RUNS):
            quiet = subprocess.DEVNULL
            with subprocess.Popen([drover, "render", "-f", file.name], stdout=quiet, stderr=quiet) as child:
                _, status, used = os.wait4(child.pid, 0)
            if os.WIFSIGNALED(status):
                sys.exit(f"render: drover crashed on {names} at {factor} times the usual size")
            times.append((used.ru_utime + used.ru_stime) * 1000)
    return min(times), status == 0


def main(drover: str) -> int:
    cases = {name: [name] for name in LISTS} | {"all of them": list(LISTS)}
    print(f"{'CPU ms, * if refused':<22}", *(f"{factor:>8}x " for factor in FACTORS), " worst step")
    missed = False
    for case, names in cases.items():
        results = [render(drover, names, factor) for factor in FACTORS]
        worst = max(larger / smaller for (smaller, _), (larger, _) in pairwise(results))
        missed |= worst > RATIO_MAX or not results[1][1]
        print(f"{case:<22}", *(f"{ms:>9.1f}{' ' if accepted else '*'}" for ms, accepted in results), f"{worst:>10.1f}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
