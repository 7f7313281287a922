"""Times one run in this process: `measure.py WORKLOAD RECORDER SCALE FOLDER` prints the figures as JSON.

Imports and a small warm-up run come first. Starting the recorder and closing its file are timed, and all threads count.
"""

import gc
import importlib
import json
import os
import sys
import time

from peak_memory import peak_memory
from recorders import RECORDERS

WARM_UP_SIZE = 10


def main(name, recorder, scale, folder):
    workload, run = importlib.import_module(name), RECORDERS[recorder]
    run(workload, getattr(workload, "WARM_UP_SIZE", WARM_UP_SIZE), f"{folder}/warm-up")
    # The imports leave a full collection due. It outweighs a small workload, and would fall on one side by chance.
    gc.collect()
    cpu, wall = time.process_time(), time.perf_counter()
    result = run(workload, round(workload.SIZE * float(scale)), f"{folder}/timed")
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    print(json.dumps({"cpu": cpu, "wall": wall, "memory": peak_memory(os.getpid()), "result": repr(result)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
