"""kubectl, and waiting."""

import contextlib
import json
import subprocess
import time

OPERATOR_NAMESPACE = "drover-system"
OPERATOR_SELECTOR = "app.kubernetes.io/name=drover"


class KubectlError(Exception):
    def __init__(self, message, exit_code):
        super().__init__(message)
        self.exit_code = exit_code


def kubectl(*args, stdin=""):
    done = subprocess.run(["kubectl", *args], input=stdin, capture_output=True, text=True, timeout=180)
    if done.returncode != 0:
        raise KubectlError(f"kubectl {' '.join(map(str, args[:4]))}: {done.stderr.strip()}", done.returncode)
    return done.stdout


def objects(namespace, kinds, *args):
    return json.loads(kubectl("-n", namespace, "get", kinds, "-o", "json", *args))["items"]


def uids(items):
    return {item["metadata"]["name"]: item["metadata"]["uid"] for item in items}


def condition(item, kind):
    """The condition of that type, or an empty one."""
    return next((each for each in item.get("status", {}).get("conditions", []) if each["type"] == kind), {})


def is_stopping(pod):
    return "deletionTimestamp" in pod["metadata"]


def is_serving(pod):
    return condition(pod, "Ready").get("status") == "True" and not is_stopping(pod)


def operator_pods():
    return objects(OPERATOR_NAMESPACE, "pods", "-l", OPERATOR_SELECTOR)


def operator_metrics():
    (pod,) = operator_pods()
    return kubectl(
        "get", "--raw", f"/api/v1/namespaces/{OPERATOR_NAMESPACE}/pods/{pod['metadata']['name']}:8080/proxy/metrics"
    )


def wait_for_operator():
    kubectl("-n", OPERATOR_NAMESPACE, "rollout", "status", "deployment/drover", "--timeout=120s")
    wait_for("the old operator to go", lambda: len(operator_pods()) == 1)


def install_operator(*source):
    kubectl("apply", "--server-side", "--force-conflicts", *source)
    wait_for_operator()


def restart_operator():
    kubectl("-n", OPERATOR_NAMESPACE, "delete", "pods", "-l", OPERATOR_SELECTOR, "--wait=false")


@contextlib.contextmanager
def operator_flags(*flags):
    def run_with(args):
        patch = [{"op": "replace", "path": "/spec/template/spec/containers/0/args", "value": ["run", *args]}]
        kubectl("-n", OPERATOR_NAMESPACE, "patch", "deployment", "drover", "--type=json", "-p", json.dumps(patch))
        wait_for_operator()

    run_with(flags)
    try:
        yield
    finally:
        run_with([])


def kubeconfig_for(namespace, role, folder):
    """The path of a kubeconfig for a new account that has one of Kubernetes' own roles in the namespace."""
    here = ("-n", namespace)
    kubectl(*here, "create", "serviceaccount", role)
    kubectl(*here, "create", "rolebinding", role, "--clusterrole", role, "--serviceaccount", f"{namespace}:{role}")
    config = json.loads(kubectl("config", "view", "--minify", "--flatten", "-o", "json"))
    config["users"][0]["user"] = {"token": kubectl(*here, "create", "token", role).strip()}
    path = folder / role
    path.write_text(json.dumps(config))
    return str(path)


def wait_for(what, check, seconds=300):
    """Returns the first true result of check(). A failure of kubectl counts as "not yet"."""
    deadline = time.monotonic() + seconds
    while True:
        problem = ""
        try:
            if result := check():
                return result
        except KubectlError as error:
            problem = f" ({error})"
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}{problem}"
        time.sleep(1)
