#!/usr/bin/env python3
"""Measures Drover on a real control plane with hollow pods and engines. Needs root.

Exits 0 if every phase met its deadline, 1 if one missed it or the run failed, 2 on misuse.
"""

import argparse
import asyncio
import dataclasses
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from bench import Results
from meter import OperatorExitedError
from run import measure

LAB = Path(__file__).resolve().parent.parent / "lab/lab"
LAB_NAME = "fleet"
CONTROLLERS = ("statefulset", "serviceaccount", "garbage-collector", "disruption", "persistentvolumeclaim-protection")


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clusters", type=int, default=100, metavar="N", help="clusters of 3 nodes (100)")
    parser.add_argument("--crd", type=Path, required=True, metavar="FILE", help="the operator's CRDs")
    parser.add_argument("--noise", type=int, default=0, metavar="M", help="unrelated 10 KB Secrets and ConfigMaps (0)")
    parser.add_argument(
        "--log", type=Path, default=os.devnull, metavar="FILE", help="append the operator's output here"
    )
    parser.add_argument("--idle-only", action="store_true", help="stop after the idle minute")
    parser.add_argument("--soak", type=int, default=0, metavar="S", help="then edit clusters for S seconds (0)")
    parser.add_argument(
        "--replicas", type=int, default=1, metavar="R", help="then scale to R replicas, kill one and pause one (1)"
    )
    parser.add_argument(
        "--tenant",
        type=int,
        default=0,
        metavar="S",
        help="instead, edit one cluster for S seconds beside random extreme ones (0)",
    )
    parser.add_argument("--seed", type=int, default=1, help="chooses those (1)")
    parser.add_argument("--json", action="store_true", help="print JSON, with the requests by kind")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("command", nargs="+", help="the operator, after --; it gets KUBECONFIG and must not fork")
    options = parser.parse_args()
    if options.clusters < 1 or options.noise < 0:
        parser.error("--clusters must be 1 or more, and --noise 0 or more")
    if not options.crd.is_file():
        parser.error(f"no such file: {options.crd}")
    if not shutil.which(options.command[0]):
        parser.error(f"no such command: {options.command[0]}")
    return options


def run_in_lab(controllers: tuple[str, ...]) -> int:
    """Starts a lab of its own, runs this program again inside it, and takes the lab down whatever happens."""
    if Path("/run/netns", LAB_NAME).exists():
        sys.exit(f"fleet: another run is in progress, or was killed: LAB_NAME={LAB_NAME} {LAB} down")
    os.environ.pop("LAB_STATE", None)  # it would be another lab's
    os.environ["LAB_NAME"] = LAB_NAME
    os.environ.setdefault("LAB_CONTROLLERS", ",".join(f"{name}-controller" for name in controllers))
    try:
        return run_lab("up", "0") or run_lab("run", sys.executable, __file__, "--inside", *sys.argv[1:])
    finally:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        run_lab("down")


def run_lab(*arguments: str) -> int:
    """Runs a lab command in its own session, so that an interrupt can end it with all its children."""
    with subprocess.Popen([LAB, *arguments], start_new_session=True) as child:
        try:
            return child.wait()
        except KeyboardInterrupt:
            os.killpg(child.pid, signal.SIGKILL)
            raise


def run_inside(options: argparse.Namespace) -> int:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))  # a connection or more for each pod
    results = Results()
    try:
        asyncio.run(measure(options, results))
    except* OperatorExitedError as errors:
        results.missed.append(str(errors.exceptions[0]))
    if options.json:
        print(
            json.dumps({"clusters": options.clusters, "noise": options.noise} | dataclasses.asdict(results), indent=2)
        )
    else:
        print(*(f"{name:<32}{value:>12g}" for name, value in results.figures.items()), sep="\n")
        print(*(f"MISSED {miss}\n" for miss in results.missed), sep="", end="")
    return 1 if results.missed else 0


def main() -> int:
    options = parse()
    if options.inside:
        return run_inside(options)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        return run_in_lab((*CONTROLLERS, "resourcequota") if options.tenant else CONTROLLERS)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


if __name__ == "__main__":
    sys.exit(main())
