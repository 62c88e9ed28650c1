"""Read, split and encode each table of a command once, however many jobs use it."""

from dataclasses import replace

from tabtrain.config.experiment import Experiment
from tabtrain.data.dataset import load_dataset
from tabtrain.pipeline import Table, prepare

# Beyond this the oldest are dropped, and read again when their jobs come up.
BYTES_KEPT = 500_000_000


def table_key(experiment: Experiment) -> tuple[str, str]:
    # Scaling happens per member, after the table is encoded.
    return repr(replace(experiment.dataset, scaling="none")), repr(experiment.split)


class Tables:
    def __init__(self) -> None:
        self._tables: dict[tuple[str, str], Table] = {}

    def __getitem__(self, experiment: Experiment) -> Table:
        key = table_key(experiment)
        if key not in self._tables:
            read = (table.dataset for other, table in self._tables.items() if other[0] == key[0])
            dataset = next(read, None)
            while sum(table.x_train.nbytes for table in self._tables.values()) > BYTES_KEPT:
                del self._tables[next(iter(self._tables))]
            dataset = dataset or load_dataset(experiment.dataset)
            self._tables[key] = prepare(dataset, experiment.split)
        return self._tables[key]
