"""Provisions, expands and deletes directory-backed volumes for the lab's storage classes.

Usage: volumes.py API_SOCKET ROOT. A class with the parameter local: "true" pins each volume to
the node that first used it; the others follow their pod to any node. With sized: "true" as well,
each is a tmpfs of the claim's size on that node.
"""

import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from typing import Any

Json = dict[str, Any]

PROVISIONER = "lab.test/volumes"
API_SOCKET, ROOT = sys.argv[1:3]


def api(method: str, path: str, body: Json | None = None) -> Json:
    connection = http.client.HTTPConnection("localhost")
    connection.sock = socket.socket(socket.AF_UNIX)
    connection.sock.connect(API_SOCKET)
    kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
    connection.request(method, path, json.dumps(body) if body else None, {"Content-Type": kind})
    reply: Json = json.load(connection.getresponse())
    connection.close()
    return reply


def mount(node: str, path: str, size: str, options: str) -> None:
    lab = os.path.join(os.path.dirname(__file__), "lab")
    command = ["mount", "-t", "tmpfs", "-o", f"{options},size={size.removesuffix('i')}", "tmpfs", path]
    subprocess.run([lab, "on-node", node.removeprefix("node-"), *command], check=True)


def is_sized(storage_class: Json) -> bool:
    return bool(storage_class.get("parameters", {}).get("sized") == "true")


def provision(claim: Json, storage_class: Json) -> None:
    meta, spec = claim["metadata"], claim["spec"]
    node = meta.get("annotations", {}).get("volume.kubernetes.io/selected-node")
    if not node:
        return
    name = "pvc-" + meta["uid"]
    path = os.path.join(ROOT, name)
    os.makedirs(path, exist_ok=True)
    os.chmod(path, 0o777)
    if is_sized(storage_class):
        mount(node, path, spec["resources"]["requests"]["storage"], "mode=777")
    volume = {
        "accessModes": spec["accessModes"],
        "capacity": spec["resources"]["requests"],
        "claimRef": {key: meta[key] for key in ("namespace", "name", "uid")},
        "hostPath": {"path": path},
        "persistentVolumeReclaimPolicy": storage_class["reclaimPolicy"],
        "storageClassName": spec["storageClassName"],
    }
    if storage_class.get("parameters", {}).get("local") == "true":
        on_node = {"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}
        volume["nodeAffinity"] = {"required": {"nodeSelectorTerms": [{"matchExpressions": [on_node]}]}}
    owner = {"pv.kubernetes.io/provisioned-by": PROVISIONER}
    api("POST", "/api/v1/persistentvolumes", {"metadata": {"name": name, "annotations": owner}, "spec": volume})


def expand(claim: Json, storage_class: Json) -> None:
    meta, wanted = claim["metadata"], claim["spec"]["resources"]["requests"]
    if is_sized(storage_class):
        node = meta["annotations"]["volume.kubernetes.io/selected-node"]
        mount(node, os.path.join(ROOT, claim["spec"]["volumeName"]), wanted["storage"], "remount")
    api("PATCH", "/api/v1/persistentvolumes/" + claim["spec"]["volumeName"], {"spec": {"capacity": wanted}})
    path = f"/api/v1/namespaces/{meta['namespace']}/persistentvolumeclaims/{meta['name']}/status"
    api("PATCH", path, {"status": {"capacity": wanted}})


def sync() -> None:
    listed = api("GET", "/apis/storage.k8s.io/v1/storageclasses?resourceVersion=0")["items"]
    classes = {c["metadata"]["name"]: c for c in listed if c["provisioner"] == PROVISIONER}
    for claim in api("GET", "/api/v1/persistentvolumeclaims?resourceVersion=0")["items"]:
        spec, status = claim["spec"], claim["status"]
        if spec.get("storageClassName") not in classes:
            continue
        if not spec.get("volumeName"):
            provision(claim, classes[spec["storageClassName"]])
        elif status["phase"] == "Bound" and status["capacity"] != spec["resources"]["requests"]:
            expand(claim, classes[spec["storageClassName"]])
    for volume in api("GET", "/api/v1/persistentvolumes?resourceVersion=0")["items"]:
        name, spec = volume["metadata"]["name"], volume["spec"]
        released = volume["status"].get("phase") == "Released"
        if released and spec.get("storageClassName") in classes and spec["persistentVolumeReclaimPolicy"] == "Delete":
            shutil.rmtree(os.path.join(ROOT, name), ignore_errors=True)
            api("DELETE", "/api/v1/persistentvolumes/" + name)


while True:
    try:
        sync()
    except (OSError, KeyError, ValueError, subprocess.CalledProcessError) as error:
        print("retrying:", repr(error), flush=True)
    time.sleep(1)
