"""Hydra's command line: its flags, and those that show something instead of training."""

from argparse import Namespace
from collections.abc import Sequence

from hydra._internal.hydra import Hydra
from hydra._internal.utils import get_args_parser
from omegaconf import OmegaConf

from tabtrain.config.parsing import plain
from tabtrain.errors import UserError
from tabtrain.sweeps.composing import Composed, Composer, resolve
from tabtrain.sweeps.sources import PRIMARY, reading_config


def read_flags(arguments: Sequence[str]) -> Namespace:
    """Hydra's own flags, accepted anywhere among the overrides."""
    parser = get_args_parser()
    parser.prog = "train"
    flags, others = parser.parse_known_intermixed_args(arguments)
    if others:
        raise UserError(
            f"Unknown flag '{others[0]}'. Settings are written key=value, as in "
            "training.epochs=50. See train --help."
        )
    if flags.config_path or flags.config_name or flags.experimental_rerun:
        raise UserError("Add your own config with ./conf or --config-dir, and experiment=NAME.")
    return flags


def show_help(composer: Composer, flags: Namespace) -> bool:
    """Answer --help, --hydra-help, --info and shell completion. False if none was asked for."""
    hydra = Hydra("train", composer.loader)
    with reading_config():
        if flags.help:
            flags.overrides = []
            hydra.app_help(PRIMARY, get_args_parser(), flags)
        elif flags.hydra_help:
            hydra.hydra_help(PRIMARY, get_args_parser(), flags)
        elif flags.shell_completion:
            hydra.shell_completion(PRIMARY, flags.overrides)
        elif flags.info:
            lines = [o.text for o in composer.read(flags.overrides) if composer.is_for_hydra(o)]
            hydra.show_info(flags.info, PRIMARY, lines)
        else:
            return False
    return True


def show_config(composed: Composed, flags: Namespace) -> None:
    """--cfg job, hydra or all, with --package and --resolve."""
    shown = {}
    if flags.cfg != "job":
        shown["hydra"] = composed.hydra
        if flags.resolve:
            numbered = {**composed.hydra, "job": {**composed.hydra["job"], "num": 0, "id": 0}}
            shown["hydra"] = resolve(composed.values | {"hydra": numbered}, "hydra", composed)
    if flags.cfg != "hydra":
        shown |= plain(composed.experiment)
        shown |= {"search": plain(composed.search)} if composed.search.space else {}
    with reading_config():
        config = OmegaConf.create(shown)
        if flags.package not in (None, "_global_"):
            config = OmegaConf.select(config, flags.package)
            if config is None:
                raise UserError(f"The config has no package '{flags.package}'.")
            print(f"# @package {flags.package}")
        print(OmegaConf.to_yaml(config) if OmegaConf.is_config(config) else f"{config}\n", end="")
