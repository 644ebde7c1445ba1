"""Breaks each guard in turn, in a copy of its file, and expects the stories, the simulator or the search to notice.

The files mutants.toml list the bugs.
`make mutants` builds the sound objects first and passes the compiler's command line."""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SEEDS = 6000
PASSING = re.compile(r"ok|\[[ =]*(RUN|OK|=)")


def mutate(mutant: dict[str, str]) -> str:
    """The file's text with the bug in it. White space in the pattern matches any, so reformatting breaks nothing."""
    pattern = r"\s+".join(map(re.escape, mutant["old"].split()))
    text, count = re.subn(pattern, lambda _: mutant["new"], Path(mutant["file"]).read_text())
    if count != 1:
        sys.exit(f"{mutant['name']}: its pattern is in {mutant['file']} {count} times")
    return text


def guard_mutants() -> Iterator[dict[str, str]]:
    """One for each cell of the guard's table, which skips that check on that way."""
    lines = re.findall(r'^ +"([x.]+)", /\* (.*) \*/$', Path("tests/unit/test_guard.c").read_text(), re.MULTILINE)
    for way, (cells, name) in enumerate(lines):
        for column in (at for at, cell in enumerate(cells) if cell == "x"):
            check, old = "its cause", "if (way->condition != NULL"
            new = f"{old} && way != &WAYS[{way}]"
            if column > 0:
                check, old = f"rule {column - 1}", "if (!rule_applies(rule, way)"
                new = f"{old} || (way == &WAYS[{way}] && rule == &RULES[{column - 1}])"
            yield {
                "name": f"Guard: {name} without {check}",
                "file": "budget/guard/guard.c",
                "old": old,
                "new": new,
                "unit": "test_guard",
            }


def trials(options: argparse.Namespace, mutant: dict[str, str], folder: Path) -> Iterator[tuple[str, list[str]]]:
    source, changed = folder / "mutant.c", folder / "mutant.o"
    source.write_text(mutate(mutant))
    subprocess.run([*shlex.split(options.compile), "-w", "-c", "-o", changed, source], check=True)
    original = mutant["file"].removesuffix(".c") + ".o"

    def link(name: str, objects: str, *libs: str) -> str:
        chosen = [changed if each.endswith("/" + original) else each for each in objects.split()]
        subprocess.run(["cc", "-o", folder / name, *chosen, *libs, *shlex.split(options.libs)], check=True)
        return str(folder / name)

    if "unit" in mutant:
        for name in mutant["unit"].split():
            test = f"{options.sim.partition('/obj/')[0]}/obj/tests/unit/{name}.o"
            yield "a unit test", [link("unit", f"{test} {changed} {options.unit}", "-lcmocka")]
        return
    if "moves" in mutant:
        yield "the simulator of moves", [link("moves", options.moves), "1", str(SEEDS)]
        return
    sim = link("sim", options.sim)
    yield "a story", [sim, "stories"]
    yield "the simulator", [sim, "seeds", "1", "300"]
    if original in options.explore:
        yield "the search", [link("explore", options.explore), "--first-failure"]
    yield "the simulator", [sim, "seeds", "301", str(SEEDS)]


def is_caught(options: argparse.Namespace, mutant: dict[str, str]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        for catcher, command in trials(options, mutant, Path(folder)):
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode != 0:
                lines = [line for line in done.stdout.splitlines() if not PASSING.match(line)] or ["it crashed"]
                print(f"caught    {mutant['name']}, by {catcher}: {lines[0][:130]}", flush=True)
                return True
    print(f"SURVIVED  {mutant['name']}", flush=True)
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in "compile", "libs", "sim", "explore", "moves", "unit":
        parser.add_argument(f"--{option}", required=True)
    parser.add_argument("names", nargs="*", help="only the mutants whose names have one of these in them")
    options = parser.parse_args()
    lists = [tomllib.loads(path.read_text())["mutant"] for path in sorted(Path("tests").glob("*/mutants.toml"))]
    mutants = [mutant for each in lists for mutant in each] + list(guard_mutants())
    mutants = [each for each in mutants if any(name in each["name"] for name in options.names or [""])]
    for mutant in mutants:
        mutate(mutant)
    sound = Path(options.sim.partition("/obj/")[0]) / "sim"
    if subprocess.run([sound, "stories"], stdout=subprocess.DEVNULL, check=False).returncode != 0:
        sys.exit("the stories fail with no bug planted, so every mutant would seem to be caught")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        caught = sum(pool.map(lambda mutant: is_caught(options, mutant), mutants))
    print(f"{caught} of {len(mutants)} mutants were caught")
    return 0 if caught == len(mutants) else 1


if __name__ == "__main__":
    sys.exit(main())
