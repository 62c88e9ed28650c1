"""The two console scripts: pick the command, and turn errors into exit statuses."""

import errno
import gc
import importlib
import io
import os
import signal
import sys
from typing import NoReturn

from tabtrain.errors import RunError, UserError, unknown

COMMANDS = {
    "train": "train a network, or a sweep of them with -m",
    "init": "look at a table and write its config",
    "compare": "rank runs and say which differences are real",
    "report": "write a run's report.html",
    "predict": "score a file, or one person",
    "evaluate": "score a run on an outside labelled file",
    "serve": "answer predictions over HTTP, with a form page",
    "completion": "print the shell completion script",
}
INTERRUPTED = 130


def main() -> NoReturn:
    _run_and_exit(sys.argv[1:])


def train() -> NoReturn:
    _run_and_exit(["train", *sys.argv[1:]])


def run(arguments: list[str]) -> int:
    """Run one command and return its exit status."""
    try:
        _dispatch(arguments)
        sys.stdout.flush()
    except UserError as error:
        return _complain(error, 2)
    except BrokenPipeError:
        return 1
    except RunError as error:
        return _complain(error, 1)
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        fix = " Free some space and run it again." * (error.errno in (errno.ENOSPC, errno.EDQUOT))
        return _complain(f"{error.strerror or error}{place}.{fix}", 1)
    except MemoryError:
        return _complain("Out of memory. Use fewer rows or columns, or a smaller network.", 1)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED
    except SystemExit as request:
        return request.code if isinstance(request.code, int) else int(bool(request.code))
    return 0


def _dispatch(arguments: list[str]) -> None:
    if not arguments or arguments[0] in ("-h", "--help"):
        print("usage: tabtrain COMMAND [--help]\n")
        print("\n".join(f"  {name:<12}{summary}" for name, summary in COMMANDS.items()))
    elif arguments[0] == "--version":
        from tabtrain import __version__

        print(f"tabtrain {__version__}")
    elif arguments[0] in COMMANDS:
        # Imported late, so that no command pays for another's libraries.
        importlib.import_module(f"tabtrain.cli.{arguments[0]}").main(arguments[1:])
    else:
        raise unknown("command", arguments[0], COMMANDS)


def _complain(cause: object, status: int) -> int:
    print(f"error: {cause}", file=sys.stderr)
    return status


def _run_and_exit(arguments: list[str]) -> NoReturn:
    # Collecting during imports costs a quarter of their time and frees nothing.
    gc.set_threshold(200_000)
    # Our matrices are small: the cores go to members and jobs, not to threads inside BLAS.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a letter that the terminal lacks is no failure
    status = run(arguments)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            status = status or 1
    # The interpreter's teardown takes half a second with TensorFlow loaded.
    os._exit(status)
