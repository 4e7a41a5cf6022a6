"""The time that holdfast adds to a write on a real API server."""

import base64
import http.client
import json
import ssl
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

import compare
from compare import Costs

ROOT = compare.HERE.parent
EDITS: dict[str, Callable[[str], object]] = {
    "label_ms": lambda text: {"metadata": {"labels": {"at": text}}},
    "spec_ms": lambda text: {"spec": {"purposes": [text]}},
}
WRITES = 300
ROUNDS = 3
CLUSTERS = "/apis/clusters.openmcp.cloud/v1alpha1/namespaces/default/clusters"


@contextmanager
def stopping(process: "subprocess.Popen[str]") -> Iterator["subprocess.Popen[str]"]:
    with process:
        try:
            yield process
        finally:
            process.terminate()


class Client:
    def __init__(self, kubeconfig: Path) -> None:
        view = ["kubectl", f"--kubeconfig={kubeconfig}", "config", "view", "--flatten", "-ojson"]
        config = json.loads(subprocess.check_output(view))
        cluster = config["clusters"][0]["cluster"]
        authority = base64.b64decode(cluster["certificate-authority-data"]).decode()
        tls = ssl.create_default_context(cadata=authority)
        self.connection = http.client.HTTPSConnection(
            urlsplit(cluster["server"]).netloc, context=tls
        )
        self.token = config["users"][0]["user"]["token"]

    def send(self, method: str, path: str, body: object) -> int:
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
        self.connection.request(method, path, json.dumps(body), headers)
        response = self.connection.getresponse()
        response.read()
        return response.status

    def edit(self, patch: object, query: str = "") -> int:
        return self.send("PATCH", f"{CLUSTERS}/bench{query}", patch)

    def await_guarded(self, guarded: bool) -> None:
        deadline = time.monotonic() + 30
        while self.edit({"spec": {"profile": "other"}}, "?dryRun=All") != (422 if guarded else 200):
            compare.require(time.monotonic() < deadline, "the API server did not settle")
            time.sleep(0.1)

    def time_writes(self, edit: Callable[[str], object]) -> float:
        millis = []
        for _ in range(WRITES):
            start = time.perf_counter()
            status = self.edit(edit(str(time.time_ns())))
            millis.append((time.perf_counter() - start) * 1000)
            compare.require(status == 200, f"a write failed with {status}")
        return median(millis)


def under(holdfast: str, enforce: str, kubeconfig: Path, client: Client) -> Costs:
    with ExitStack() as stack:
        if enforce != "none":
            command = [holdfast, "dev", f"--enforce={enforce}", f"--kubeconfig={kubeconfig}"]
            dev = subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
            )
            lines = stack.enter_context(stopping(dev)).stdout or ()
            compare.require(any("ready" in line for line in lines), "holdfast dev did not start")
        client.await_guarded(enforce != "none")
        costs = {name: client.time_writes(edit) for name, edit in EDITS.items()}
        memory = 0 if enforce == "none" else compare.peak_rss_mib(dev.pid)
        return costs | {"dev_rss_mib": memory}


def measure(holdfast: str, work: Path) -> dict[str, Costs]:
    kubeconfig = work / "cluster" / "kubeconfig"
    with stopping(
        subprocess.Popen(
            [ROOT / "scripts/local-cluster", kubeconfig.parent],
            stdout=subprocess.DEVNULL,
            text=True,
        )
    ) as cluster:
        while not kubeconfig.exists():
            compare.require(cluster.poll() is None, "the API server did not start")
            time.sleep(0.2)
        for arguments in (["apply"], ["wait", "--for=condition=Established"]):
            command = [
                "kubectl",
                f"--kubeconfig={kubeconfig}",
                *arguments,
                f"--filename={ROOT}/examples/crds",
            ]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        client = Client(kubeconfig)
        spec = {"profile": "small", "purposes": ["mcp"], "tenancy": "Shared"}
        head = {"apiVersion": "clusters.openmcp.cloud/v1alpha1", "kind": "Cluster"}
        created = client.send(
            "POST", CLUSTERS, head | {"metadata": {"name": "bench"}, "spec": spec}
        )
        compare.require(created == 201, f"cannot create a Cluster: {created}")
        rounds: dict[str, list[Costs]] = {mode: [] for mode in ("none", "webhook", "vap", "both")}
        for _ in range(ROUNDS):
            for mode, costs in rounds.items():
                costs.append(under(holdfast, mode, kubeconfig, client))
    return {mode: compare.medians(costs) for mode, costs in rounds.items()}
