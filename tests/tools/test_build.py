"""The build's prerequisites, and the program that adds up the tests."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def run(*command, **env):
    clean = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    return subprocess.run(command, cwd=ROOT, env=clean | env, capture_output=True, text=True, check=False)


def write_program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/bash\n{script}\n")
    path.chmod(0o755)


@pytest.mark.parametrize(("library", "old", "needed"), [("libcurl", "7.81.0", "7.87"), ("jansson", "2.13.1", "2.14")])
def test_a_library_that_is_too_old_is_named_before_anything_is_compiled(tmp_path, library, old, needed):
    (tmp_path / f"{library}.pc").write_text(f"Name: {library}\nDescription: old\nVersion: {old}\n")
    done = run("make", f"BUILD={tmp_path}/build", PKG_CONFIG_PATH=str(tmp_path))
    assert done.returncode != 0
    assert f"{library} >= {needed}" in done.stderr and old in done.stderr
    assert not list(tmp_path.rglob("*.o"))


@pytest.mark.parametrize("package", ["promtool", "prometheus"])
def test_promtool_comes_from_whichever_package_has_it(tmp_path, package):
    programs = tmp_path / "bin"
    write_program(programs / "apt-cache", f'[ "$2" = prometheus ] || [ "$2" = {package} ]')
    write_program(programs / "apt-get", 'touch "${3}_1.deb"')
    write_program(programs / "dpkg", f'[ "$2" = {package}_1.deb ] && mkdir -p usr/bin && touch usr/bin/promtool')
    for name in "helm", "kustomize":
        write_program(programs / name, "")
    for name in "dirname", "mktemp", "install", "rm", "mkdir", "touch":
        (programs / name).symlink_to(run("which", name).stdout.strip())
    done = run("tools/install-deps", "deploy", PATH=str(programs), XDG_CACHE_HOME=str(tmp_path))
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "drover/bin/promtool").exists()


def test_the_workflow_has_micromamba_before_it_lints():
    before, found, _ = (ROOT / ".github/workflows/ci.yaml").read_text().partition('"$(nproc)" lint')
    assert found and "setup-micromamba" in before


def test_the_total_counts_every_program_and_lists_failures_and_crashes(tmp_path):
    write_program(tmp_path / "sim", "echo 'ok   not a seed'; exit 3")
    write_program(
        tmp_path / "san/sim",
        """if [ "$1" = seeds ]; then echo '9 seeds, 0 violations'; else printf 'ok   a\\nFAIL b: why\\n'; exit 1; fi""",
    )
    write_program(tmp_path / "moves", "echo '9 seeds, 0 violations'")
    done = run("tools/run_tests.py", "--build", str(tmp_path), "--sim")
    assert done.returncode == 1
    assert done.stdout.splitlines()[-3:] == [
        "3 passed, 2 failed, 0 skipped",
        "  stories: b",
        "  seeds-from-201: it ended with status 3 after 0 tests",
    ]
