"""Latency and requests per second of `tabtrain serve` on loopback, beside its own health check.

    python benchmarks/server.py [--requests 500]

The clients run on the same machine and keep their connections open.
"""

import argparse
import http.client
import json
import re
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from prediction import PERSON, train
from timing import TABTRAIN

CASES = {  # rows in a request (none for the health check), and clients
    "health check": (0, 1),
    "1 row": (1, 1),
    "1 row, 8 clients": (1, 8),
    "1,000 rows": (1000, 1),
}


def latencies(port: int, rows: int, requests: int) -> list[float]:
    people = [PERSON | {"chol": 150 + row / 5} for row in range(rows)]
    request = ("POST", "/predict", json.dumps(people).encode()) if rows else ("GET", "/health")
    seconds = []
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        for _ in range(requests):
            start = time.perf_counter()
            connection.request(*request)
            response = connection.getresponse()
            body = response.read()
            seconds.append(time.perf_counter() - start)
            assert response.status == 200, body
    return seconds


def show_cases(model: str, port: int, requests: int) -> None:
    latencies(port, 1, 5)
    floor = None
    for label, (rows, clients) in CASES.items():
        each = max(2, requests // clients // (10 if rows > 1 else 1))
        start = time.perf_counter()
        with ThreadPoolExecutor(clients) as pool:
            jobs = [pool.submit(latencies, port, rows, each) for _ in range(clients)]
        rate = each * clients / (time.perf_counter() - start)
        cuts = statistics.quantiles([s for job in jobs for s in job.result()], n=100)
        floor = floor or cuts[49]
        figures = f"{cuts[49] * 1e3:>11.2f}{cuts[94] * 1e3:>9.2f}{rate:>12,.0f}"
        print(f"{model:<6}{label:<18}{figures}{cuts[49] / floor:>17.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=500)
    options = parser.parse_args()
    print(f"{'':<24}{'median ms':>11}{'p95 ms':>9}{'requests/s':>12}{'median / health':>17}")
    with tempfile.TemporaryDirectory() as folder:
        for model in ("mlp", "auto"):
            run = train(Path(folder, model), "dataset=heart", f"model={model}")
            command = [TABTRAIN, "serve", run, "--port", "0"]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
                try:
                    port = int(re.search(r":(\d+)/ ", server.stdout.readline())[1])
                    show_cases(model, port, options.requests)
                finally:
                    server.terminate()


if __name__ == "__main__":
    main()
