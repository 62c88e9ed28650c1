"""tabtrain serve: answer predictions over HTTP, with a form page."""

import argparse
import contextlib
import ipaddress
import socket

from tabtrain.errors import UserError
from tabtrain.runs.resolve import RUN_HELP, resolve_run


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="tabtrain serve",
        description="Answer predictions over HTTP, with a form page.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    parser.add_argument("run", metavar="RUN", help=RUN_HELP)
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")
    parser.add_argument("--port", type=int, default=8000, help="0 takes any free port")
    options = parser.parse_args(arguments)
    run = resolve_run(options.run)
    try:
        import uvicorn

        from tabtrain.serving.app import create_app
    except ModuleNotFoundError as error:
        raise UserError(
            f'tabtrain serve needs {error.name}, of the serve extra: pip install ".[serve]"'
        ) from None

    with _listen(options.host, options.port) as listener:
        address, port = listener.getsockname()[:2]
        is_local = ipaddress.ip_address(address).is_loopback
        host = f"[{address}]" if ":" in address else address
        # Another site can point its own name at 127.0.0.1, and its pages could then read answers.
        app = create_app(run, [host, options.host, "localhost"] if is_local else ["*"])
        reach = "" if is_local else " Anyone who can reach this address can use it."
        print(f"Serving {run} at http://{host}:{port}/ (Ctrl-C stops it).{reach}", flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", error)).rstrip(".")
        raise UserError(f"Cannot listen: {cause}. Choose another --port or --host.") from None
    # Without this, each answer on a kept connection waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
