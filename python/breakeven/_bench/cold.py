"""What the first result of a new process costs."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from breakeven._bench.libraries import named_devices
from breakeven._bench.records import Case, Timing
from breakeven._bench.works import size_label

SCRIPT = """
import json, sys, time
import numpy

start = time.perf_counter()
import breakeven as be
import_seconds = time.perf_counter() - start

from breakeven._bench.works import WORKS, make_input, reference_for
x = make_input("chain", int(sys.argv[2]))
start = time.perf_counter()
with be.use_device(sys.argv[1]):
    own = be.asarray(x)
    result = numpy.asarray(WORKS["chain"](be, own, own))
seconds = time.perf_counter() - start
reference_for("chain", x).check(result)
print(json.dumps([import_seconds, seconds]))
"""


def cold(quick: bool) -> Iterator[Case]:
    size = 10**5 if quick else 10**7
    case = Case(f"chain {size_label(size)} float32")
    for device in [*named_devices(), "auto"]:
        with tempfile.TemporaryDirectory() as cache:
            for state in ("empty cache", "second process"):
                output = subprocess.check_output(
                    [sys.executable, "-P", "-c", SCRIPT, device, str(size)],
                    env=os.environ | {"BREAKEVEN_CACHE_DIR": cache},
                )
                import_seconds, seconds = json.loads(output)
                case.timings.append(Timing(f"breakeven {device}, {state}", seconds, sample_count=1))
    case.timings.append(Timing("import breakeven, after NumPy", import_seconds, sample_count=1))
    yield case
