"""The commands that a person runs beside kubectl: drover, helm and promtool."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DROVER = ROOT / os.environ.get("BUILD", "build") / "drover"


def run(*command, stdin="", exits=(0,), **options):
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=600, **{"cwd": ROOT} | options)
    assert done.returncode in exits, f"{command} exited with {done.returncode}: {done.stdout}{done.stderr}"
    return done


def drover(*args, **options):
    return run(DROVER, *args, **options)


def drover_json(*args, **options):
    return json.loads(drover(*args, "-o", "json", **options).stdout)
