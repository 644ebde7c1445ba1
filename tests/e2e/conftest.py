"""The tests run against the cluster that KUBECONFIG names, which must have Drover installed as a pod."""

import contextlib
import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("cluster", "engine")

from cluster import Cluster  # noqa: E402
from commands import ROOT  # noqa: E402
from kube import KubectlError, install_operator, is_serving, kubectl, operator_pods, wait_for  # noqa: E402

live_clusters = []


def pytest_addoption(parser):
    parser.addoption("--part", choices=("shared", "alone"), help="only the tests with, or without, the mark `alone`")


def pytest_collection_modifyitems(config, items):
    if part := config.getoption("part"):
        items[:] = [item for item in items if (item.get_closest_marker("alone") is not None) == (part == "alone")]


@pytest.fixture(scope="session", autouse=True)
def drover_is_installed():
    if not os.environ.get("KUBECONFIG"):
        pytest.exit("set KUBECONFIG to a cluster that may be used for tests, or run `make e2e`", returncode=2)
    if not operator_pods():
        pytest.exit("Drover is not installed in this cluster: `make e2e` installs it", returncode=2)
    wait_for("the operator to be ready", lambda: any(map(is_serving, operator_pods())), seconds=120)


def operator_crashes():
    """The operator's containers that a signal ended. Leaving after a lost Lease is no crash."""
    containers = [each for pod in operator_pods() for each in pod["status"].get("containerStatuses", [])]
    ends = [each.get("lastState", {}).get("terminated") for each in containers]
    return [end for end in ends if end and end["exitCode"] >= 128]


@pytest.fixture(autouse=True)
def operator_never_crashes():
    before = operator_crashes()
    yield
    assert [crash for crash in operator_crashes() if crash not in before] == []


@contextlib.contextmanager
def in_new_namespace():
    cluster = Cluster()
    kubectl("create", "namespace", cluster.namespace)
    live_clusters.append(cluster)
    try:
        yield cluster
    finally:
        live_clusters.remove(cluster)
        with contextlib.suppress(KubectlError):
            kubectl("delete", "namespace", cluster.namespace, "--wait=false")


@pytest.fixture
def cluster():
    """A resource that is not applied yet, for one test."""
    with in_new_namespace() as cluster:
        yield cluster


@pytest.fixture
def second_cluster():
    """Another, in a namespace of its own."""
    with in_new_namespace() as cluster:
        yield cluster


@pytest.fixture(scope="module")
def module_cluster():
    """The same, for a file's tests to share."""
    with in_new_namespace() as cluster:
        yield cluster


@pytest.fixture
def lab():
    """The path of the lab's command, for tests that need one of its faults."""
    return os.environ.get("E2E_LAB") or pytest.skip("needs the lab")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.failed:
        for cluster in live_clusters:
            report.sections += [(f"{title} ({cluster.namespace})", text) for title, text in cluster.describe()]
    return report


@pytest.fixture
def last_release():
    """Installs the last release in place of this one."""
    source = os.environ.get("LAST_RELEASE") or pytest.skip("needs the last release, which `make e2e-full` builds")
    install_operator("-f", Path(source, "deploy/drover.yaml"))
    yield
    install_operator("-f", ROOT / "deploy/drover.yaml")
