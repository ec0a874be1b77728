"""The Dask cluster of `dask = "local"`: a process of its own, which ends with the run."""

import sys
import threading

from dask.system import CPU_COUNT
from distributed import LocalCluster

from corrocast.runtime.loopback import LOOPBACK

if __name__ == "__main__":
    with LocalCluster(
        host=LOOPBACK,
        scheduler_port=int(sys.argv[1]),
        n_workers=max(2, min(CPU_COUNT // 4, 8)),  # A training takes four threads and 1 GB.
        threads_per_worker=1,
        dashboard_address=f"{LOOPBACK}:0",  # The default listens on every interface.
        worker_dashboard_address=f"{LOOPBACK}:0",
    ):
        threading.Event().wait()
