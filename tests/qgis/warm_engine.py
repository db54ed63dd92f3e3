"""Serve one job after another, since starting an engine takes longer than a small job does.

Each line of input names a job's file. After the job's output comes a line with its status alone.
"""

import sys
import traceback
from pathlib import Path

from geoload.cli import engine

# The plugin removes a job's file afterwards too, which would interrupt the next job.
engine._interrupt_when_gone = lambda order: None
engine.tune_python()

for line in sys.stdin:
    try:
        status = engine.serve(Path(line.rstrip("\n")))
    except Exception:
        traceback.print_exc()
        status = 1
    print(f"\nstatus {status}", flush=True)
