"""Find a data set's file, downloading it if it has an address."""

import os
from pathlib import Path

from tabtrain.config.dataset import DatasetConfig
from tabtrain.errors import UserError
from tabtrain.files import BUNDLED, file_sha256

DOWNLOAD_TIMEOUT_SECONDS = 15


def locate(config: DatasetConfig) -> Path:
    """The table's file. With a checksum it is looked up in the data folders, and must match."""
    if not config.path:
        raise UserError("Name the file to read: dataset.path=FILE.")
    path = Path(os.path.expanduser(config.path))  # noqa: PTH111 (Path's raises on an unknown user)
    folders = [Path(folder) for folder in (os.environ.get("TABTRAIN_DATA_DIR"), "data") if folder]
    if config.sha256:
        candidates = [*(folder / path for folder in folders), BUNDLED / "data" / path, path]
    else:
        # Never the bundled folder: someone's mistyped heart.csv must not become ours.
        candidates = [path, *(folder / path for folder in folders)]
    try:
        found = [candidate.resolve() for candidate in candidates if candidate.is_file()]
        for candidate in found:
            if not config.sha256 or file_sha256(candidate) == config.sha256.lower():
                return candidate
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    if config.url and not path.is_file():  # a file that the user named is never passed over
        return _download(config.url, config.sha256, path.name, found)
    if found:
        raise UserError(
            f"{found[-1]} does not match the checksum of the data set '{config.name}'. "
            "For a file of your own, use dataset=table."
        )
    raise not_a_file(path)


def not_a_file(path: Path) -> UserError:
    problem = "is not a file" if path.exists() else "does not exist"
    return UserError(f"{path.absolute()} {problem}. Give the path of a table.")


def _download(url: str, sha256: str | None, name: str, mismatched: list[Path]) -> Path:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    cache = pooch.os_cache("tabtrain")
    downloader = pooch.HTTPDownloader(timeout=DOWNLOAD_TIMEOUT_SECONDS)
    try:
        # pooch moves the file into place only once its checksum matches.
        return Path(pooch.retrieve(url, sha256, name, cache, downloader=downloader))
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if "hash of" in str(error) else type(error).__name__
        other = f" The {mismatched[0]} here has another checksum." if mismatched else ""
        raise UserError(
            f"Could not download {url} ({cause}). Try again, or save it as "
            f"{Path('data', name).absolute()} or in $TABTRAIN_DATA_DIR.{other}"
        ) from None
