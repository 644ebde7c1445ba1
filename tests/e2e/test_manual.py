"""The manual's own YAML and commands, taken out of its pages."""

import json
import os
import re
import textwrap

import pytest
from cluster import node_set
from commands import DROVER, ROOT, run
from kube import KubectlError, kubectl, uids

pytestmark = pytest.mark.slow

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^ *```(\w+)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# ([\w-]+\.yaml)\n")


def blocks(text):
    return [(language, textwrap.dedent(body)) for language, body in BLOCK.findall(text)]


def section(page, title):
    _, found, rest = (ROOT / page).read_text().partition(f"\n## {title}\n")
    assert found, f"{page} has no section {title!r}"
    return rest.partition("\n## ")[0]


class Reader:
    """Follows the manual in a folder that has logs.yaml, with the cluster's namespace as the current one."""

    def __init__(self, cluster, folder):
        self.folder = folder
        (folder / "logs.yaml").write_text(cluster.manifest())
        config = json.loads(kubectl("config", "view", "--minify", "--flatten", "-o", "json"))
        config["contexts"][0]["context"]["namespace"] = cluster.namespace
        (folder / "kubeconfig").write_text(json.dumps(config))
        path = f"{DROVER.parent}{os.pathsep}{os.environ['PATH']}"
        self.environment = os.environ | {"KUBECONFIG": str(folder / "kubeconfig"), "PATH": path}

    def run(self, *command):
        return run(*command, cwd=self.folder, env=self.environment).stdout

    def shell(self, block):
        return self.run("bash", "-e", "-o", "pipefail", "-c", block)

    def save(self, block):
        """A block either names its file, or has fields to add to logs.yaml."""
        if named := FILE_NAME.match(block):
            (self.folder / named[1]).write_text(block)
            return
        assert block.startswith("spec:\n"), block
        edited = self.run("kubectl", "patch", "--local", "-f", "logs.yaml", "--type=merge", "-p", block, "-o", "json")
        (self.folder / "logs.yaml").write_text(edited)

    def follow(self, text):
        """Returns what the commands printed."""
        printed = ""
        for language, block in blocks(text):
            if language == "yaml":
                self.save(block)
            else:
                assert language == "sh", block
                printed += self.shell(block)
        return printed


def test_an_application_connects_by_the_manuals_steps(cluster, tmp_path):
    cluster.name = "logs"
    cluster.spec["nodeSets"] = [node_set("default", 1)]  # a smaller cluster than the README's, with the same names
    reader = Reader(cluster, tmp_path)
    _, (_, commands) = blocks(section("README.md", "A first cluster"))
    reader.shell(commands)
    pods = uids(cluster.pods())

    try:
        printed = reader.follow(section("docs/connecting.md", "Give it a user and the CA"))
    except AssertionError as error:
        log = kubectl("-n", cluster.namespace, "logs", "-l", "app=shop", "--tail=20")
        raise AssertionError(f"{error}\nThe application's log:\n{log}") from error

    (reply,) = [json.loads(line) for line in printed.splitlines() if line.startswith('{"took"')]
    assert [hit["_source"] for hit in reply["hits"]["hits"]] == [{"name": "teapot"}]
    assert uids(cluster.pods()) == pods

    password = reader.run("kubectl", "get", "secret", "shop-user", "-o", "go-template={{.data.password|base64decode}}")
    assert cluster.engine.send("GET", "/shop-products/_count", user="shop", password=password)[0] == 200
    assert cluster.engine.send("PUT", "/payroll", user="shop", password=password)[0] == 403


def whole_objects():
    """Yields the page, API version and text of each, without the namespace that it may name."""
    for page in PAGES:
        for language, block in blocks(page.read_text()):
            for document in block.split("\n---\n") if language == "yaml" else []:
                if version := re.search(r"^apiVersion: (\S+)$", document, re.MULTILINE):
                    yield page.name, version[1], re.sub(r"^  namespace: .*\n", "", document, flags=re.MULTILINE)


def test_the_api_server_accepts_every_whole_object(cluster):
    served = kubectl("api-versions").split()
    known = [(page, text) for page, version, text in whole_objects() if version in served]
    assert len(known) > 10
    refused = []
    for page, text in known:
        try:
            kubectl("-n", cluster.namespace, "create", "--dry-run=server", "--validate=strict", "-f-", stdin=text)
        except KubectlError as error:
            refused.append(f"{page}: {error}")
    assert refused == []
