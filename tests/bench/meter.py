"""Runs the operator, and reads what it has used from the kernel and the API server's audit log."""

import json
import os
import subprocess
import time
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

NAMESPACE = "drover-system"
USER_PREFIX = f"system:serviceaccount:{NAMESPACE}:"


class OperatorExitedError(Exception):
    pass


def cpu_seconds(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)  # clock_getcpuclockid(3): all threads, finer than /proc's ticks


def kubectl(*arguments: str) -> str:
    return subprocess.run(["kubectl", *arguments], stdout=subprocess.PIPE, text=True, check=True).stdout


def make_namespace() -> None:
    kubectl("create", "namespace", NAMESPACE)


@dataclass
class Usage:
    """Running totals. Subtract two to get a phase's."""

    seconds: float
    cpu: float
    control_plane_cpu: float
    api: Counter[str]  # by "verb resource"
    engine: Counter[str]

    def __sub__(self, earlier: "Usage") -> "Usage":
        return Usage(**{name: value - getattr(earlier, name) for name, value in vars(self).items()})

    @property
    def leases(self) -> int:
        return sum(count for name, count in self.api.items() if name.endswith(" leases"))

    @property
    def reads(self) -> int:
        verbs = ("get ", "list ", "watch ")
        return sum(count for name, count in self.api.items() if name.startswith(verbs) and not name.endswith(" leases"))

    @property
    def writes(self) -> int:
        return self.api.total() - self.reads - self.leases


class Operator:
    """One replica, under an account of its own so that the audit log tells it from the others."""

    def __init__(self, account: str, command: list[str], log: Path, state: Path, engine_requests: Counter[str]) -> None:
        self.account, self._state = account, state
        self._command, self._log, self._engine_requests = command, log, engine_requests
        self._control_plane = [int((state / "pid" / name).read_text()) for name in os.listdir(state / "pid")]
        self.audit, self._audit_offset = state / "log/audit", 0
        self._api_requests: Counter[str] = Counter()
        self.set_writes: dict[str, list[float]] = {}  # by namespace, the Unix times at which the API server got them
        self._kubeconfig = state / f"{account}.kubeconfig"
        self._make_account()
        self.start()

    def _make_account(self) -> None:
        kubectl("create", "serviceaccount", self.account, "-n", NAMESPACE)
        kubectl(
            "create",
            "clusterrolebinding",
            self.account,
            "--clusterrole=cluster-admin",
            f"--user={USER_PREFIX}{self.account}",
        )
        token = kubectl("create", "token", self.account, "-n", NAMESPACE, "--duration=24h").strip()
        self._kubeconfig.write_text(kubectl("config", "view", "--raw"))
        config = ("config", f"--kubeconfig={self._kubeconfig}")
        kubectl(*config, "delete-user", "admin")
        kubectl(*config, "set-credentials", self.account, f"--token={token}")
        kubectl(*config, "set-context", "--current", f"--user={self.account}", f"--namespace={NAMESPACE}")

    def start(self) -> None:
        # Drover's image has no OpenSSL configuration, and the host's may prefer a much slower key exchange.
        environment = os.environ | {"KUBECONFIG": str(self._kubeconfig), "OPENSSL_CONF": os.devnull}
        with self._log.open("a") as log:
            self._process = subprocess.Popen(self._command, env=environment, stdout=log, stderr=log)

    def replica(self, account: str) -> "Operator":
        return Operator(account, self._command, self._log, self._state, self._engine_requests)

    def signal(self, number: int) -> None:
        self._process.send_signal(number)

    def stop(self) -> None:
        self._process.terminate()
        try:
            self._process.wait(30)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def check(self) -> None:
        if (status := self._process.poll()) is not None:
            raise OperatorExitedError(f"the operator exited with status {status}; --log keeps its output")

    def mebibytes(self, field: str) -> float:
        """A memory field of /proc/PID/status."""
        self.check()
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.partition(f"\n{field}:")[2].split()[0]) / 1024

    def usage(self) -> Usage:
        self.check()
        clocks = time.monotonic(), cpu_seconds(self._process.pid), sum(map(cpu_seconds, self._control_plane))
        self._read_audit()
        return Usage(*clocks, self._api_requests.copy(), self._engine_requests.copy())

    def _read_audit(self) -> None:
        with self.audit.open("rb") as audit:
            audit.seek(self._audit_offset)
            while (line := audit.readline()).endswith(b"\n"):
                self._audit_offset += len(line)
                event = json.loads(line)
                # A watch is logged twice, and counts when it starts.
                stage = "ResponseStarted" if event["verb"] == "watch" else "ResponseComplete"
                if event["user"].get("username") == USER_PREFIX + self.account and event["stage"] == stage:
                    target = event.get("objectRef", {"resource": "discovery"})
                    resource = "/".join(target[part] for part in ("resource", "subresource") if part in target)
                    self._api_requests[f"{event['verb']} {resource}"] += 1
                    if resource == "statefulsets" and event["verb"] == "patch":
                        arrived = datetime.fromisoformat(event["requestReceivedTimestamp"]).timestamp()
                        self.set_writes.setdefault(target["namespace"], []).append(arrived)
