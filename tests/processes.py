"""Start a command, wait for it to get somewhere, and see what it leaves running."""

import json
import subprocess
import time

import psutil


def start(environment, cwd, *arguments):
    return subprocess.Popen(
        arguments,
        cwd=cwd,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,  # its own process group, as in a terminal
    )


def wait_until(condition, process=None):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        assert not process or process.poll() is None, process.stdout.read()
        time.sleep(0.02)
    return result


def statuses(folder):
    return [json.loads(path.read_text())["status"] for path in sorted(folder.rglob("run.json"))]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
