"""The lists in a resource, each with its usual size and a way to make it any size."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from kube import Json

VERSION = "8.19.0"


@dataclass
class UserList:
    usual: int
    path: str  # A number in it is a list's index. It starts at the resource's spec.
    item: Callable[[str, int], Any]  # It gets a unique name and a number. For a map it returns a key and a value.
    is_map: bool = False

    def fill(self, spec: Json, size: int) -> None:
        """The names come in descending order, which is the worst for anything that sorts them."""
        *steps, last = self.path.split("/")
        parent: Any = spec
        for step in steps:
            parent = parent[int(step)] if step.isdigit() else parent.setdefault(step, {})
        items = [self.item(f"n{size - number:05}", number) for number in range(size)]
        if self.is_map:
            parent.setdefault(last, {}).update(items)
        else:
            parent.setdefault(last, []).extend(items)


def new_spec() -> Json:
    template = {"spec": {"containers": [{"name": "elasticsearch"}]}}
    return {"version": VERSION, "nodeSets": [{"name": "default", "count": 1, "podTemplate": template}]}


def container(name: str, _: int) -> Json:
    return {"name": name, "image": "busybox", "command": ["true"]}


def secret(name: str, _: int) -> Json:
    return {"secretName": name}


def text(name: str, _: int) -> tuple[str, str]:
    return name, "value"


def claim(name: str, number: int) -> Json:
    size = {"resources": {"requests": {"storage": "1Gi"}}}
    return {"metadata": {"name": name if number else "elasticsearch-data"}, "spec": size}


GROUP = "nodeSets/0"
POD = f"{GROUP}/podTemplate/spec"
ENGINE = f"{POD}/containers/0"
LISTS = {
    "groups": UserList(3, "nodeSets", lambda name, _: {"name": name, "count": 1, "config": {"node.roles": ["data"]}}),
    "settings": UserList(20, f"{GROUP}/config", lambda name, _: (f"node.attr.{name}", "value"), is_map=True),
    "claims": UserList(2, f"{GROUP}/volumeClaimTemplates", claim),
    "labels": UserList(10, f"{GROUP}/podTemplate/metadata/labels", text, is_map=True),
    "annotations": UserList(10, f"{GROUP}/podTemplate/metadata/annotations", text, is_map=True),
    "variables": UserList(10, f"{ENGINE}/env", lambda name, _: {"name": name.upper(), "value": "value"}),
    "ports": UserList(2, f"{ENGINE}/ports", lambda name, number: {"name": name, "containerPort": 10000 + number}),
    "mounts": UserList(5, f"{ENGINE}/volumeMounts", lambda name, _: {"name": name, "mountPath": f"/mnt/{name}"}),
    "volumes": UserList(5, f"{POD}/volumes", lambda name, _: {"name": name, "emptyDir": {}}),
    "init containers": UserList(2, f"{POD}/initContainers", lambda name, number: container(f"i{name}", number)),
    "containers": UserList(2, f"{POD}/containers", container),
    "tolerations": UserList(3, f"{POD}/tolerations", lambda name, _: {"key": name, "operator": "Exists"}),
    "Service ports": UserList(2, "http/service/spec/ports", lambda name, number: {"name": name, "port": 1000 + number}),
    "Service annotations": UserList(5, "http/service/metadata/annotations", text, is_map=True),
    "certificate names": UserList(
        5, "http/tls/selfSignedCertificate/subjectAltNames", lambda name, _: {"dns": f"{name}.example.com"}
    ),
    "secure settings": UserList(3, "secureSettings", lambda name, number: secret(f"keys-{number}", number)),
    "roles": UserList(3, "auth/roles", lambda name, number: secret(f"roles-{number}", number)),
    "users": UserList(5, "auth/fileRealm", lambda name, number: secret(f"user-{number}", number)),
    "remote clusters": UserList(
        2, "remoteClusters", lambda name, _: {"name": name, "elasticsearchRef": {"name": name}}
    ),
}
