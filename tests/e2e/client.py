"""An application that writes documents through a Service, with the password and the CA that it was given once."""

import json

from kube import is_serving, kubectl, objects, wait_for

# Each request opens a new connection, so that it sees which pods the Service leads to now.
WRITE = """
for ((n = 0; ; n++)); do
  curl --silent --max-time 90 --cacert <(echo "$CA") --user "elastic:$PASSWORD" --output /dev/null \\
    --write-out "$n %{http_code}\\n" --json "{\\"tag\\": \\"$n\\"}" -X PUT "$URL/_doc/$n"
  sleep 0.5
  [ ! -e /tmp/stop ] || break
done
"""


class Client:
    """It runs as a pod, and writes to an index of its own name."""

    def __init__(self, name, namespace, *, image, service, password, ca):
        self.name, self.namespace = name, namespace
        env = {"URL": f"https://{service}:9200/{name}", "PASSWORD": password, "CA": ca}
        container = {"name": "client", "image": image, "command": ["bash", "-c", WRITE]}
        container["env"] = [{"name": key, "value": value} for key, value in env.items()]
        spec = {"containers": [container], "restartPolicy": "Never", "terminationGracePeriodSeconds": 0}
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}
        kubectl("-n", namespace, "create", "-f", "-", stdin=json.dumps(pod))
        self.goes_on_writing()

    def pod(self):
        (pod,) = objects(self.namespace, "pods", f"--field-selector=metadata.name={self.name}")
        return pod

    def replies(self):
        """Each document's HTTP status, by its ID."""
        return dict(line.split() for line in kubectl("-n", self.namespace, "logs", self.name).splitlines())

    def acknowledged(self):
        return {number for number, status in self.replies().items() if status in ("200", "201")}

    def goes_on_writing(self):
        wait_for("the client to start", lambda: is_serving(self.pod()), seconds=60)
        before = len(self.acknowledged())
        wait_for("the client's writes", lambda: len(self.acknowledged()) >= before + 5, seconds=120)

    def stop(self, engine, *, failures=0):
        """Adds its documents to those that the engine must have."""
        self.goes_on_writing()
        kubectl("-n", self.namespace, "exec", self.name, "--", "touch", "/tmp/stop")
        wait_for("the client to end", lambda: self.pod()["status"]["phase"] == "Succeeded", seconds=120)
        failed = {number: status for number, status in self.replies().items() if status not in ("200", "201")}
        assert len(failed) <= failures, f"requests failed: {failed}"
        engine.documents[self.name] = self.acknowledged()
        for number in failed:  # A write whose reply was lost may have been carried out.
            engine.call("POST", f"/{self.name}/_bulk", json.dumps({"delete": {"_id": number}}) + "\n")
