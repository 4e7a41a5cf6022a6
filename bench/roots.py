#!/usr/bin/env python3
"""What rendering costs: `check --git-base` on many kustomizations of which one has changed.

Prints its figures as JSON, and exits 1 if one misses its target. Needs git and kustomize.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

TARGETS = {"cold / in turn": 0.5, "warm / in turn": 0.1, "cold / cold of a tenth": 12.0}

WORKLOAD = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: registry.example.com/web:1.0.0
          envFrom: [{configMapRef: {name: settings}}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80}]}
"""

OVERLAY = """\
namespace: team-{index}
resources: [../../base]
configMapGenerator: [{{name: settings, literals: [TEAM={index}]}}]
"""


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def repository(folder: Path, count: int) -> tuple[Path, Path]:
    """A copy of the base, and the working tree, in which one overlay changes the selector."""
    base, head = folder / "base", folder / "head"
    write(base / "base/web.yaml", WORKLOAD)
    write(base / "base/kustomization.yaml", "resources: [web.yaml]\n")
    for index in range(count):
        write(base / f"teams/{index}/kustomization.yaml", OVERLAY.format(index=index))
    shutil.copytree(base, head)
    git = ["git", "-C", str(head), "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "base"]):
        subprocess.run([*git, *arguments], check=True)
    label = "labels: [{pairs: {tier: front}, includeSelectors: true}]\n"
    write(head / "teams/0/kustomization.yaml", OVERLAY.format(index=0) + label)
    return base, head


def check(holdfast: str, head: Path, cache: Path, count: int) -> None:
    command = [holdfast, "check", "--output=json", "--git-base=HEAD", "."]
    environment = os.environ | {"XDG_CACHE_HOME": str(cache)}
    done = subprocess.run(command, cwd=head, env=environment, capture_output=True, check=False)
    report = json.loads(done.stdout)
    roots = {result["root"] for result in report["results"]}
    if (done.returncode, report["summary"]["denied"], len(roots)) != (1, 1, count):
        sys.exit(f"wrong verdict on {len(roots)} roots: {report['summary']} {report['errors']}")


def build_in_turn(sides: tuple[Path, Path]) -> None:
    for overlay in (it for side in sides for it in sorted(side.glob("teams/*"))):
        subprocess.run(["kustomize", "build", overlay], stdout=subprocess.DEVNULL, check=True)


def seconds(job: Callable[[int], None], rounds: int) -> float:
    """The median. The job is told which round it is."""
    taken = []
    for number in range(rounds):
        start = time.monotonic()
        job(number)
        taken.append(time.monotonic() - start)
    return statistics.median(taken)


def measure(holdfast: str, work: Path, count: int, rounds: int) -> dict[str, float]:
    sides = repository(work / "many", count)
    _, few = repository(work / "few", count // 10)
    times = {
        "in turn": seconds(lambda _: build_in_turn(sides), rounds),
        "cold": seconds(lambda n: check(holdfast, sides[1], work / f"many-{n}", count), rounds),
        "warm": seconds(lambda n: check(holdfast, sides[1], work / f"many-{n}", count), rounds),
        "cold of a tenth": seconds(
            lambda n: check(holdfast, few, work / f"few-{n}", count // 10), rounds
        ),
    }
    ratios = {name: times[name.split(" / ")[0]] / times[name.split(" / ")[1]] for name in TARGETS}
    return {f"{name}, s": value for name, value in times.items()} | ratios


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("holdfast", type=os.path.abspath)
    parser.add_argument("--roots", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        figures = measure(args.holdfast, Path(work), args.roots, args.rounds)
    print(json.dumps({name: round(value, 3) for name, value in figures.items()}, indent=2))
    missed = [name for name, most in TARGETS.items() if figures[name] > most]
    for name in missed:
        print(f"{name} is above its target of {TARGETS[name]}", file=sys.stderr)
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
