"""Where Hydra finds config, and how its YAML is read."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import omegaconf._utils
import yaml
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from hydra.core.singleton import Singleton
from hydra.core.utils import JobRuntime, setup_globals
from hydra.errors import HydraException
from omegaconf.basecontainer import BaseContainer
from omegaconf.errors import OmegaConfBaseException

from tabtrain.config.experiment import Experiment
from tabtrain.config.parsing import plain
from tabtrain.errors import UserError
from tabtrain.files import BUNDLED

PRIMARY = "tabtrain"


def config_loader(config_dirs: Sequence[str]) -> ConfigLoaderImpl:
    """Searches the given folders, then ./conf, then the bundled config."""
    for folder in config_dirs:
        if not Path(folder).is_dir():
            raise UserError(f"The config folder {folder} does not exist.")
    version.setbase("1.3")
    setup_globals()
    JobRuntime().set("name", "train")
    ConfigStore.instance().store("tabtrain_settings", plain(Experiment()))
    search_path = create_config_search_path(f"file://{BUNDLED / 'conf'}")
    for folder in [*config_dirs, "conf"]:
        if Path(folder).is_dir():
            address = f"file://{Path(folder).resolve()}"
            search_path.prepend("user", address, anchor=SearchPathQuery(provider="main"))
    return ConfigLoaderImpl(search_path)


class TextLoader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """YAML in which no, 010, 1.50 and 12:30 stay as written. Settings convert what they need."""

    yaml_implicit_resolvers: dict[str, Any] = {}  # noqa: RUF012

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        names = [key.value for key, _ in node.value if isinstance(key.value, str)]
        if len(set(names)) < len(names):
            repeated = max(names, key=names.count)
            raise yaml.MarkedYAMLError(None, None, f"'{repeated}' is set twice", node.start_mark)
        return super().construct_mapping(node, deep)


for _tag, _pattern in {
    "null": "null|~|",
    "bool": "true|false",
    "int": "0|-?[1-9][0-9]*",
    "merge": "<<",
}.items():
    TextLoader.add_implicit_resolver(
        f"tag:yaml.org,2002:{_tag}", re.compile(f"({_pattern})$"), None
    )


@contextmanager
def reading_config() -> Iterator[None]:
    """Read YAML with TextLoader, and turn Hydra's complaints into short user errors."""
    # OmegaConf has no setting for its loader, but looks this function up on every load.
    original = omegaconf._utils.get_yaml_loader
    omegaconf._utils.get_yaml_loader = lambda: TextLoader
    try:
        yield
    except yaml.YAMLError as error:
        raise UserError(
            f"A config file is not valid YAML: {' '.join(str(error).split())}"
        ) from None
    except UnicodeDecodeError:
        raise UserError("A config file is not UTF-8 text. Save it again as UTF-8.") from None
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        cause = " ".join(str(error).split("\n\n")[0].split("\n    full_key")[0].split())
        raise UserError(f"The config cannot be composed: {cause}") from None
    finally:
        omegaconf._utils.get_yaml_loader = original


@contextmanager
def private_hydra() -> Iterator[None]:
    """Compose on copies of Hydra's singletons, as the caller may be a Hydra app itself."""
    plugins = Plugins.instance()  # found first: they store their configs only once
    theirs = Singleton._instances, BaseContainer._resolvers
    copies = Singleton.get_state()
    Singleton.set_state(copies | {"instances": copies["instances"] | {Plugins: plugins}})
    try:
        yield
    finally:
        Singleton._instances, BaseContainer._resolvers = theirs
