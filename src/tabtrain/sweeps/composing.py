"""Turn the command line into checked jobs.

Hydra takes about 50 ms to compose a config, longer than a small job trains. So it composes once
for each choice of group options, and the values are set here, on plain dicts.
"""

import itertools
import math
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from tabtrain.config.experiment import Experiment, refuse_misplaced
from tabtrain.config.parsing import parse
from tabtrain.config.search import MAX_JOBS, SearchConfig
from tabtrain.errors import UserError, unknown
from tabtrain.runs.job import Job, require_free
from tabtrain.sweeps.overrides import FOLDER_KEYS, Override, read_override
from tabtrain.sweeps.sources import PRIMARY, config_loader, reading_config

JOB_NAME = "${job_name:}"
NAME_LENGTH = 80


@dataclass(frozen=True)
class Composed:
    overrides: tuple[Override, ...]
    experiment: Experiment
    search: SearchConfig
    values: dict[str, Any] = field(repr=False)  # with Hydra's own config, not yet resolved

    @property
    def hydra(self) -> dict[str, Any]:
        return self.values["hydra"]

    @property
    def is_sweep(self) -> bool:
        """Whether the config itself asks for a sweep, without -m."""
        return bool(self.search.space) or self.hydra["mode"] == RunMode.MULTIRUN


class Composer:
    def __init__(self, config_dirs: Sequence[str] = ()) -> None:
        self.loader = config_loader(config_dirs)
        self._flags = tuple(f"--config-dir={folder}" for folder in config_dirs)
        self._parser = OverridesParser.create(self.loader)
        self._groups = {*self.loader.list_groups("")} - {"hydra"}
        self._bases: dict[tuple[str, ...], dict[str, Any]] = {}

    def grid(self, arguments: Sequence[str], multirun: bool) -> list[Composed]:
        """Every combination of the arguments' values. The last argument for a key wins."""
        axes = self._axes(arguments, multirun)
        first = self.compose([axis[0] for axis in axes.values()])
        if multirun:
            declared = (first.hydra["sweeper"].get("params") or {}).items()
            axes = self._axes([f"{key}={values}" for key, values in declared], True) | axes
        if math.prod(map(len, axes.values())) > MAX_JOBS:
            raise UserError(f"The sweep has more than {MAX_JOBS:,} jobs, the limit. Sweep less.")
        grid = [self.compose(overrides) for overrides in itertools.product(*axes.values())]
        _refuse_unused(grid)
        if multirun and "hydra.run.dir" in axes and "hydra.sweep.dir" not in axes:
            raise UserError("hydra.run.dir would have no effect on a sweep. Use hydra.sweep.dir.")
        return grid

    def read(self, arguments: Sequence[str]) -> list[Override]:
        return [axis[0] for axis in self._axes(arguments, multirun=False).values()]

    def _axes(self, arguments: Sequence[str], multirun: bool) -> dict[str, list[Override]]:
        axes = (read_override(argument, self._parser, multirun) for argument in arguments)
        return {axis[0].key: axis for axis in axes}

    def compose(self, overrides: Sequence[Override]) -> Composed:
        for_hydra = tuple(o for o in overrides if self.is_for_hydra(o))
        # In Hydra a + adds a group that has no default. Ours all have one, if only null.
        lines = tuple(o.text.lstrip("+") if o.key in self._groups else o.text for o in for_hydra)
        if lines not in self._bases:
            self._check_options(for_hydra)
            self._bases[lines] = OmegaConf.to_container(self.load(lines))  # type: ignore[assignment]
        values = self._bases[lines]
        for override in overrides:
            if override not in for_hydra:
                refuse_misplaced(override.key)
                values = _with(values, _path(override.key), override.value)

        settings = {key: value for key, value in values.items() if key != "hydra"}
        if "${" in repr(settings):
            settings = {key: resolve(values, key) for key in settings}
        search = parse(SearchConfig, settings.pop("search", None) or {}, "search.")
        return Composed(tuple(overrides), parse(Experiment, settings), search, values)

    def load(self, lines: Sequence[str]) -> DictConfig:
        with reading_config():
            return self.loader.load_configuration(PRIMARY, list(lines), RunMode.RUN)

    def is_for_hydra(self, override: Override) -> bool:
        if override.key in self._groups:
            return not isinstance(override.value, dict)
        return (
            override.key.startswith(("hydra.", "hydra/", "~")) and override.key not in FOLDER_KEYS
        )

    def _check_options(self, overrides: Sequence[Override]) -> None:
        for key, value, _ in overrides:
            options = self.loader.get_group_options(key) if "." not in key else []
            if (
                options
                and value is not None
                and str(value) not in options
                and "/" not in str(value)
            ):
                if key == "hydra/launcher" and "submitit" in str(value):
                    raise UserError(f"{value} needs the slurm extra: pip install '.[slurm]'")
                raise unknown(key, value, options)

    def single_job(self, composed: Composed) -> Job:
        keys = [override.key for override in composed.overrides]
        for key in keys:
            is_only_folder = key == "hydra.sweep.dir" and "hydra.run.dir" not in keys
            if is_only_folder or key.startswith(("hydra/launcher", "hydra.launcher")):
                raise UserError(f"{key} would have no effect: it needs -m.")
        folder = output_folder(composed, "hydra.run.dir")
        require_free(folder, "hydra.run.dir")
        return self.job(composed, folder)

    def job(self, composed: Composed, folder: Path, number: int | None = None) -> Job:
        texts = [o.text for o in composed.overrides if not o.key.startswith("hydra")]
        hydra = _with(composed.hydra, ["overrides", "task"], texts)
        hydra = _with(hydra, ["runtime", "output_dir"], str(folder.absolute()))
        hydra["mode"] = "RUN" if number is None else "MULTIRUN"
        chosen = hydra["runtime"]["choices"].items()
        choices = {group: option for group, option in chosen if option and group in self._groups}
        return Job(composed.experiment, folder, (*self._flags, *texts), choices, hydra, number)


def output_folder(composed: Composed, key: str) -> Path:
    """hydra.run.dir or hydra.sweep.dir."""
    return Path(str(resolve(composed.values, key, composed))).expanduser()


def job_name(composed: Composed, number: int, varying: Sequence[str]) -> str:
    """The job's folder within its sweep: by default its number and what sets it apart."""
    if composed.hydra["sweep"]["subdir"] != JOB_NAME:
        values = _with(composed.values, ["hydra", "job"], {"num": number, "id": number})
        return str(resolve(values, "hydra.sweep.subdir", composed))
    texts = (o.text.partition("=") for o in composed.overrides if o.key in varying)
    words = (f"{key.rpartition('.')[2]}-{_word(value)}" for key, _, value in texts)
    return _shortened("_".join([f"{number:04d}", *words]))


def resolve(values: dict[str, Any], key: str, composed: Composed | None = None) -> Any:
    """The value at `key`, with its interpolations filled in."""
    with reading_config():
        if composed:
            dataset = composed.experiment.dataset
            label = dataset.name or Path(dataset.path or "table").stem
            OmegaConf.register_new_resolver(
                "run_name", lambda kind: _run_name(label, kind), replace=True, use_cache=True
            )
            OmegaConf.register_new_resolver("job_name", lambda: "job", replace=True)
            texts = sorted(o.text for o in composed.overrides if not o.key.startswith("hydra"))
            values = _with(values, ["hydra", "job", "override_dirname"], ",".join(texts))
        config = OmegaConf.create(values)
        # Set directly, for ${hydra:...}: set_config insists on Hydra's own dataclass.
        HydraConfig.instance().cfg = config  # type: ignore[assignment]
        found = OmegaConf.select(config, key, throw_on_missing=True)
        return OmegaConf.to_container(found, resolve=True) if OmegaConf.is_config(found) else found


def _run_name(table: str, kind: str) -> str:
    name = f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{_word(table)}_{_word(str(kind))}"
    return f"{_shortened(name)}_{secrets.token_hex(3)}"


def _word(text: str) -> str:
    """Safe in a folder's name and, unquoted, in a shell."""
    return re.sub(r"[^\w.+]+", "-", text).strip("-.")


def _shortened(name: str) -> str:
    return name.encode()[:NAME_LENGTH].decode(errors="ignore")


def _path(key: str) -> list[str]:
    """Keys within search.space and dataset.labels may themselves hold dots."""
    path = key.split(".", 2)
    if path[:2] in (["dataset", "columns"], ["search", "space"]) and len(path) > 2:
        name, _, last = path[2].rpartition(".")
        if last in ("help", "unit", "low", "high", "log", "choices"):
            return [*path[:2], name, last]
    return path


def _with(values: Any, path: Sequence[str], value: Any) -> Any:
    """A copy of nested dicts with one value set. Maps merge, as they do in Hydra."""
    if not path and not (isinstance(value, dict) and value):
        return value
    copy = {str(key): old for key, old in values.items()} if isinstance(values, dict) else {}
    changes = {path[0]: value} if path else value
    return copy | {str(k): _with(copy.get(str(k)), path[1:], new) for k, new in changes.items()}


def _refuse_unused(grid: Sequence[Composed]) -> None:
    hydra = grid[0].hydra
    if hydra["job"]["chdir"] or hydra["callbacks"] or "BasicSweeper" not in str(hydra["sweeper"]):
        raise UserError(
            "hydra.job.chdir, hydra.callbacks and hydra/sweeper would have no effect: tabtrain "
            "runs the jobs itself. To search, use search=mlp."
        )
    unused = [composed.experiment.unused_settings() for composed in grid]
    for key in (override.key for override in grid[0].overrides):
        if all(key in needs for needs in unused):
            raise UserError(f"{key} would have no effect: it needs {unused[0][key]}.")
        if key.startswith("search.") and not any(composed.search.space for composed in grid):
            raise UserError(f"{key} would have no effect: it needs a space, as in search=mlp.")
