"""How holdfast's cost grows: with objects, with unrelated policies, with Git and with large CRDs."""

import json
import os
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import compare
from compare import Costs

ROUNDS = 5


def timed(command: Sequence[str | Path], exit_status: int, cwd: Path | None = None) -> Costs:
    rounds = []
    for _ in range(ROUNDS):
        start = time.monotonic()
        with subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        compare.require(process.returncode == exit_status, f"{command}: {process.returncode}")
        rounds.append(
            {"wall_s": time.monotonic() - start, "cpu_s": usage.ru_utime + usage.ru_stime}
        )
    return compare.medians(rounds)


def objects(holdfast: str, work: Path) -> dict[str, Costs]:
    folders = {count: work / f"objects-{count}" for count in (10_000, 100_000)}
    for count, folder in folders.items():
        compare.write_manifests(folder, count)
    return {
        f"{count} objects": timed([holdfast, "check", "--output=json", folder], 1)
        for count, folder in folders.items()
    }


def deployment(name: str) -> str:
    return f"""---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
  namespace: shop
spec:
  replicas: 2
  selector:
    matchLabels:
      app: {name}
  template:
    metadata:
      labels:
        app: {name}
    spec:
      containers:
        - name: web
          image: example.com/web:1.2.3
          ports:
            - name: http
              containerPort: 8080
          env:
            - name: MODE
              value: production
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
          readinessProbe:
            httpGet:
              path: /ready
              port: http
          volumeMounts:
            - name: settings
              mountPath: /etc/web
      volumes:
        - name: settings
          configMap:
            name: web
"""


def deployments(holdfast: str, work: Path) -> dict[str, Costs]:
    rows = {}
    for count in (10_000, 100_000):
        folder = work / f"deployments-{count}"
        folder.mkdir()
        for first in range(0, count, compare.OBJECTS_PER_FILE):
            numbers = range(first, first + compare.OBJECTS_PER_FILE)
            (folder / f"{first}.yaml").write_text("".join(deployment(f"web-{n}") for n in numbers))
        rows[f"{count} Deployments"] = timed([holdfast, "check", "--strict", folder], 0)
    return rows


def git_base(holdfast: str, work: Path) -> Costs:
    """1,000 files, every one of them changed since the base."""
    folder = work / "repository"
    compare.write_manifests(folder, 1000 * compare.OBJECTS_PER_FILE)
    git = ["git", "-C", str(folder), "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "base"]):
        subprocess.run([*git, *arguments], check=True)
    for path in folder.glob("*.yaml"):
        path.write_text(path.read_text().replace("kind-default", "kind-large"))
    return timed([holdfast, "check", "--output=json", "--git-base=HEAD", "."], 1, folder)


def gateway_routes(holdfast: str, work: Path, crds: Path, count: int) -> Costs:
    rule = {
        "matches": [{"path": {"type": "PathPrefix", "value": "/shop"}}],
        "backendRefs": [{"name": "shop", "port": 80}],
    }
    spec = {"parentRefs": [{"name": "public"}], "hostnames": ["example.com"], "rules": [rule]}
    route = {"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute", "spec": spec}
    routes = work / "routes.json"
    routes.write_text(
        "\n".join(json.dumps(route | {"metadata": {"name": f"r{n}"}}) for n in range(count))
    )
    return timed([holdfast, "check", "--strict", "--output=json", "--policies", crds, routes], 0)


def unrelated_policies(holdfast: str, work: Path) -> dict[str, float]:
    """Microseconds of CPU for a small review, with no other policy and with 1,000 for other kinds."""
    policies = work / "unrelated.json"
    with policies.open("w") as file:
        for n in range(1000):
            match = {"group": "clusters.openmcp.cloud", "kind": f"K{n}", "resource": f"k{n}s"}
            spec = {"match": match, "fields": [{"path": "spec.a", "rule": f"self > {n}"}]}
            head = {"apiVersion": "holdfast.dev/v1alpha1", "kind": "FieldPolicy"}
            print(json.dumps(head | {"metadata": {"name": f"p{n}"}, "spec": spec}), file=file)
    cert, key = compare.make_certificate(work)
    with ExitStack() as stack:
        servers = {
            name: stack.enter_context(
                compare.serving([holdfast], cert, key, flags, work / "serve.log")
            )
            for name, flags in {"alone": [], "with 1,000": [f"--policies={policies}"]}.items()
        }
        body, log = compare.HERE / "small-allow.json", work / "requests.tsv"
        rounds = [
            {name: server.load(body, False, log)["cpu_us"] for name, server in servers.items()}
            for _ in range(ROUNDS)
        ]
    return compare.medians(rounds)
