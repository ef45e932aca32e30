"""Runs a Ray cluster of two nodes on loopback. It prints the address, and obeys its input.

"kill" ends the second node once a task is running there. The end of the input ends the cluster.
"""

import sys
import time
from pathlib import Path

from ray._private.node import Node
from ray.cluster_utils import Cluster


def is_busy(node):
    """A worker is a child of its node's raylet, and takes its task's name as its title."""
    raylet = node.all_processes["raylet"][0].process.pid
    lists = Path(f"/proc/{raylet}/task").glob("*/children")
    children = (child for each in lists for child in each.read_text().split())
    return any(b"ray::_run" in Path(f"/proc/{each}/cmdline").read_bytes() for each in children)


def main():
    # Even with usage statistics off, this server asks cloud metadata addresses where it runs.
    Node.start_api_server = lambda *_, **__: None
    options = {"num_cpus": 1, "num_gpus": 0, "node_ip_address": "127.0.0.1"}
    cluster = Cluster()
    try:
        checks = {"health_check_period_ms": 500, "health_check_initial_delay_ms": 0}
        cluster.add_node(include_dashboard=False, no_monitor=True, _system_config=checks, **options)
        second = cluster.add_node(**options)
        print(cluster.address, flush=True)
        for _ in sys.stdin:
            deadline = time.monotonic() + 120
            while not (was_busy := is_busy(second)) and time.monotonic() < deadline:
                time.sleep(0.01)
            cluster.remove_node(second, allow_graceful=False)
            print("killed at work" if was_busy else "killed idle", flush=True)
    finally:
        cluster.shutdown()


if __name__ == "__main__":
    main()
