"""Timing calls and processes, and printing one line of the table."""

import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass

import numpy as np

from tests.helpers.paths import ROOT

REPEATS = 5
# Importing regdesk limits BLAS to one thread. Peers get every core.
PEER_ENVIRONMENT = {**os.environ, "OPENBLAS_NUM_THREADS": str(os.cpu_count())}

# A child's peak memory starts from its parent's, so a small process in between does the measuring.
_MEASURE = """import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:]).returncode
print("\\n", time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
sys.exit(status)"""


@dataclass
class Run:
    seconds: float
    answer: object = None
    mebibytes: float | None = None


def timed(work, repeats=REPEATS):
    """The median, after one call to warm up."""
    answer, times = work(), []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return Run(statistics.median(times), answer)


def process(*command, environment=None, repeats=1):
    """A whole process. Its answer is what it printed."""
    runs = []
    for _ in range(repeats):
        words = [sys.executable, "-c", _MEASURE, *map(str, command)]
        done = subprocess.run(words, capture_output=True, text=True, env=environment, cwd=ROOT)
        assert done.returncode == 0, done.stderr or done.stdout
        *printed, seconds, mebibytes = done.stdout.rsplit(maxsplit=2)
        runs.append(Run(float(seconds), "".join(printed), float(mebibytes)))
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def self_timed(*command):
    """A peer that prints @@, its seconds, and its answer."""
    run = process(*command, environment=PEER_ENVIRONMENT)
    seconds, *answer = map(float, run.answer.rsplit("@@", 1)[1].split("\n")[0].split())
    return Run(seconds, answer)


def _duration(run):
    text = f"{run.seconds * 1000:.3g} ms" if run.seconds < 0.9995 else f"{run.seconds:.3g} s"
    return text if run.mebibytes is None else f"{text}, {run.mebibytes:,.0f} MiB"


def print_heading():
    print("| work | regdesk | peers | ratio | target |\n| --- | --- | --- | --- | --- |")


def print_line(work, ours, peers, ratio, target, met):
    others = "; ".join(f"{name} {_duration(run)}" for name, run in peers.items())
    print(
        f"| {work} | {_duration(ours)} | {others} | {ratio} | {target}{'' if met else ', **missed**'} |",
        flush=True,
    )


def report(work, ours, peers, target, agree_within=1e-8):
    """Against the fastest peer, once the answers are seen to agree."""
    for name, run in peers.items():
        if ours.answer is not None:
            np.testing.assert_allclose(ours.answer, run.answer, rtol=agree_within, err_msg=f"{work}: {name}")
    ratio = min(run.seconds for run in peers.values()) / ours.seconds
    aim, met = (f"{target}×", ratio >= target) if target else ("none", True)
    print_line(work, ours, peers, f"{ratio:.{1 if ratio > 0.1 else 2}f}×", aim, met)
