#!/usr/bin/env python3
"""Runs suites of tests that are already built, and ends with one total and the list of failures."""

import argparse
import os
import re
import subprocess
import sys
import xml.etree.ElementTree as ElementTree
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

LOG_LINES_SHOWN = 40


@dataclass
class Job:
    name: str
    command: list[str]
    passed: str  # These two match one line for each test.
    failed: str


@dataclass
class Outcome:
    passed: int
    failures: list[str]
    skipped: int = 0


def unit_jobs(build: Path) -> list[Job]:
    programs = sorted(source.stem for source in Path("tests/unit").glob("test_*.c"))
    jobs = [Job(name, [f"{build}/unit/{name}"], r"\[       OK \] ", r"\[  FAILED  \] (\w+)$") for name in programs]
    pytest = [f"{os.environ['VENV']}/bin/pytest", "-q", "-rA", "-p", "no:cacheprovider", "tests/tools"]
    return [*jobs, Job("tools", pytest, "PASSED ", r"(?:FAILED|ERROR) (\S+)")]


def sim_jobs(build: Path) -> list[Job]:
    def seeds(program: str, first: int, count: int) -> Job:
        command = [f"{build}/{program}", "seeds", str(first), str(count)]
        return Job(f"seeds-from-{first}", command, r"\d+ seeds, 0 violations", r"(seed \d+): ")

    stories = Job("stories", [f"{build}/san/sim", "stories"], "ok ", r"FAIL (\w+)")
    moves = Job("moves", [f"{build}/moves", "0", "1000"], r"\d+ seeds, 0 violations", r"(seed \d+): ")
    return [stories, seeds("san/sim", 1, 200), seeds("sim", 201, 1000), moves]


def run_job(job: Job, logs: Path) -> Outcome:
    log = logs / f"{job.name}.log"
    with log.open("w") as file:
        status = subprocess.run(job.command, stdout=file, stderr=subprocess.STDOUT, check=False).returncode
    lines = log.read_text(errors="replace").splitlines()
    passed = sum(re.match(job.passed, line) is not None for line in lines)
    failed = list(dict.fromkeys(match[1] for line in lines if (match := re.match(job.failed, line))))
    if not failed and (status != 0 or passed == 0):
        failed = [f"it ended with status {status} after {passed} tests"]
    if failed:
        shown = [line for line in lines if not re.match(rf"{job.passed}|\[ RUN ", line)]
        print(f"--- {log}", *shown[-LOG_LINES_SHOWN:], sep="\n", flush=True)
    return Outcome(passed, [f"{job.name}: {name}" for name in failed])


def run_e2e(build: Path, logs: Path, pytest_args: list[str]) -> Outcome:
    """pytest shows its own progress, since this takes minutes."""
    for report in logs.glob("e2e-*.xml"):
        report.unlink()
    command = ["tools/e2e", f"{build}/drover-image.tar", *pytest_args]
    status = subprocess.run(command, env=os.environ | {"E2E_REPORTS": str(logs)}, check=False).returncode
    outcome = Outcome(0, [])
    for case in (case for report in logs.glob("e2e-*.xml") for case in ElementTree.parse(report).iter("testcase")):
        if case.find("failure") is not None or case.find("error") is not None:
            outcome.failures.append(f"{case.get('classname')}: {case.get('name')}")
        elif case.find("skipped") is not None:
            outcome.skipped += 1
        else:
            outcome.passed += 1
    if not outcome.failures and (status != 0 or outcome.passed == 0):
        outcome.failures.append(f"e2e: it ended with status {status} after {outcome.passed} tests")
    return outcome


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    for suite in "unit", "sim":
        parser.add_argument(f"--{suite}", action="store_true")
    parser.add_argument("--e2e", nargs=argparse.REMAINDER, help="comes last, and passes the rest to pytest")
    options = parser.parse_args()
    logs = options.build / "test-logs"
    logs.mkdir(parents=True, exist_ok=True)

    jobs = (sim_jobs(options.build) if options.sim else []) + (unit_jobs(options.build) if options.unit else [])
    if jobs:
        print(f"==> Running {len(jobs)} test programs, with their logs in {logs}", file=sys.stderr)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = list(pool.map(lambda job: run_job(job, logs), jobs))
    if options.e2e is not None:
        outcomes.append(run_e2e(options.build, logs, options.e2e))

    failures = [failure for outcome in outcomes for failure in outcome.failures]
    passed, skipped = sum(each.passed for each in outcomes), sum(each.skipped for each in outcomes)
    print(f"\n{passed} passed, {len(failures)} failed, {skipped} skipped", *failures, sep="\n  ")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
