#!/usr/bin/env python3
"""Run every benchmark, and fail if a ratio misses its target. `make bench` calls this."""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import median

import chart
import compare
import latency
import scaling

# Each ratio's key in compare.py's results, and the least that it must be.
TARGETS = {
    "CPU, 5 kB review allowed (OPA)": ("small-allow.cpu_us", 12),
    "CPU, 5 kB review denied (OPA)": ("small-deny.cpu_us", 12),
    "CPU, 96 kB review (OPA)": ("large-allow.cpu_us", 35),
    "Peak memory, 5 kB reviews (OPA)": ("small-deny.rss_mib", 4),
    "Peak memory, 96 kB reviews (OPA)": ("large-allow.rss_mib", 4),
    "CPU, 10,000 objects checked (conftest)": ("cpu_s", 30),
}
MOST_GROWTH = 12
RUNS = 3


def compare_with_peers(peers: argparse.Namespace) -> compare.Costs:
    with tempfile.TemporaryDirectory() as folder:
        return compare.serve(peers, Path(folder)) | compare.check(peers, Path(folder))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("holdfast", type=Path, help="the binary")
    parser.add_argument("floor", type=Path, help="floor.rs, built")
    parser.add_argument("--gateway-crds", type=Path, metavar="PATH", help="Gateway API's CRDs")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="draw the ratios")
    args = parser.parse_args()
    holdfast, floor = str(args.holdfast.resolve()), str(args.floor.resolve())
    peers = argparse.Namespace(
        holdfast=holdfast, floor=floor, http2=False, objects=10_000, rounds=5
    )

    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        runs = [compare_with_peers(peers) for _ in range(RUNS)]
        results = {key: median(run[key] for run in runs) for key in runs[0]}
        rows = scaling.objects(holdfast, work) | scaling.deployments(holdfast, work)
        growth = {
            name: rows[f"100000 {name}"]["cpu_s"] / rows[f"10000 {name}"]["cpu_s"]
            for name in ("objects", "Deployments")
        }
        rows["--git-base"] = scaling.git_base(holdfast, work)
        for count in (1, 1000) if args.gateway_crds else ():
            rows[f"{count} HTTPRoutes"] = scaling.gateway_routes(
                holdfast, work, args.gateway_crds, count
            )
        compare.print_table(rows)
        compare.print_table({"unrelated policies, µs": scaling.unrelated_policies(holdfast, work)})
        compare.print_table(latency.measure(holdfast, work))

    ratios = {name: results[key] for name, (key, _) in TARGETS.items()}
    for name, (_, least) in TARGETS.items():
        print(f"{name}: {ratios[name]:.1f} times less (at least {least})")
    for name, times in growth.items():
        print(f"Ten times the {name}: {times:.1f} times the CPU (at most {MOST_GROWTH})")
    if args.chart:
        args.chart.write_text(
            chart.bars("How many times less holdfast needs than its peer", ratios)
        )
    reached = all(ratios[name] >= least for name, (_, least) in TARGETS.items())
    return 0 if reached and max(growth.values()) <= MOST_GROWTH else 1


if __name__ == "__main__":
    sys.exit(main())
