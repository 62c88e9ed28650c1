"""Read new rows as training read its own: from a file, a DataFrame or typed values."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tabtrain.config.dataset import DatasetConfig
from tabtrain.data.cells import FORMULA, as_text, name_key, name_words
from tabtrain.data.columns import (
    EXAMPLES,
    Categories,
    Cells,
    Column,
    ColumnType,
    Tally,
    read_column,
)
from tabtrain.data.encoder import Encoder
from tabtrain.data.features import Feature
from tabtrain.data.layout import Layout, unique_names
from tabtrain.data.target import Target
from tabtrain.errors import UserError, listing, unknown

# Rows are scored in blocks that stay in the processor's cache. BLAS rounds a row by its place in
# its block, so a file is cut only between blocks: then its form cannot change a digit.
BLOCK_ROWS = 512


class Batch(NamedTuple):
    """Some rows. `encoder.encode(batch.columns)` gives the network's input."""

    columns: dict[str, Column]  # the features, and the target if the reader was given one
    kept: dict[str, Any]  # the columns asked for with `keep`, as the file spells them


class InputReader:
    """Types and categories come from training, so a row reads the same alone as in a file.

    What is odd in the rows read so far adds up in `faults`; use one reader for one input.
    """

    def __init__(self, encoder: Encoder, target: Target | None = None) -> None:
        self.encoder, self.target = encoder, target
        self.types = {
            feature.name: replace(feature.type, suffix=_unit(feature))
            for feature in encoder.columns
        }
        if target:
            self.types[target.name] = target.type
        # (column, what is wrong) -> the cells
        self.faults: dict[tuple[str, str], Tally] = defaultdict(Tally)
        self.file_warnings: list[str] = []

    def warnings(self) -> list[str]:
        found = [f"'{name}': {what}: {cells}." for (name, what), cells in self.faults.items()]
        return self.file_warnings + found

    def read_values(self, values: Mapping[str, Sequence[object]]) -> Batch:
        """Columns of typed text or plain values; None is blank. Loads neither Arrow nor pandas."""
        names = list(values)
        cells = {
            name: list(map(as_text, values[names[position]]))
            for name, position in self._match(names).items()
        }
        return Batch(self._read(cells, self.types), {})

    def read_frame(self, frame: Any) -> Batch:
        """A pandas DataFrame."""
        from tabtrain.data.formats import from_series

        positions = self._match(unique_names(map(as_text, frame.columns)), self.encoder.layout)
        cells = {name: from_series(frame.iloc[:, i]) for name, i in positions.items()}
        return Batch(self._read(cells, self._settle(cells, Layout(), DatasetConfig())), {})

    def read_file(
        self, path: Path, config: DatasetConfig | None = None, keep: Sequence[str] = ()
    ) -> Iterator[Batch]:
        """A file, a chunk at a time. Of `config` only the reading overrides count."""
        from tabtrain.data.formats import open_table
        from tabtrain.data.table import in_multiples

        config, saved = config or DatasetConfig(), self.encoder.layout
        table = open_table(path, config, saved.names, saved)
        names = table.layout.names
        if not table.layout.has_header and not config.names:
            names = self._names_by_position(len(names), path)
        positions = self._match(names)
        by_key = {name_key(name): i for i, name in enumerate(names)}
        for name in keep:
            if name_key(name) not in by_key:
                raise unknown("column to keep", name, names)
        types = None
        for chunk in in_multiples(table.chunks(), BLOCK_ROWS):
            cells = {name: chunk.column(i) for name, i in positions.items()}
            types = types or self._settle(cells, table.layout, config)
            kept = {name: _unescaped(chunk.column(by_key[name_key(name)])) for name in keep}
            yield Batch(self._read(cells, types), kept)
        if types is None:
            raise UserError(f"{path.name} has column names and no rows of data.")
        self.file_warnings += table.warnings()

    def _match(self, names: list[str], unnamed_like: Layout | None = None) -> dict[str, int]:
        """The position of each needed column among `names`."""
        if unnamed_like and not unnamed_like.has_header and all(map(str.isdigit, names)):
            names = self._names_by_position(len(names), Path("The DataFrame"))
        exact = {name: i for i, name in enumerate(names)}
        alike = {name_key(name): i for i, name in reversed(list(enumerate(names)))}
        found = {name: exact.get(name, alike.get(name_key(name), -1)) for name in self.types}
        if absent := [name for name, position in found.items() if position < 0]:
            used = set(found.values())
            others = [name for i, name in enumerate(names) if i not in used]
            extra = f" Given but not needed: {listing(others)}." if others else ""
            raise UserError(f"Missing columns: {listing(absent)}.{extra}")
        return found

    def _names_by_position(self, width: int, path: Path) -> list[str]:
        """Without a header, the columns are the training file's, with or without its target."""
        trained = self.encoder.layout.names
        unlabelled = [name for name in trained if name != self.encoder.target_name]
        for names in (trained, unlabelled, [name for name in trained if name in self.types]):
            if len(names) == width:
                return names
        raise UserError(
            f"{path.name} has no header that names the model's columns, and {width} columns where "
            f"the training file had {len(trained)}. Add a header: {listing(self.types)}."
        )

    def _settle(
        self, cells: dict[str, Cells], layout: Layout, config: DatasetConfig
    ) -> dict[str, ColumnType]:
        from tabtrain.data.inference import settle_notation

        guesses = settle_notation(cells, self.types, layout, config, self.encoder.layout)
        for guess in guesses.values():
            if guess.doubt:
                raise UserError(guess.doubt)
        return {
            name: guess.type.also_missing(config.missing or ()) for name, guess in guesses.items()
        }

    def _read(self, cells: dict[str, Cells], types: dict[str, ColumnType]) -> dict[str, Column]:
        columns = {}
        features = {feature.name: feature for feature in self.encoder.columns}
        for name, type_ in types.items():
            unreadable = Tally()
            columns[name] = read_column(cells[name], type_, unreadable)
            if unreadable.count:
                self.faults[name, type_.unreadable].add(unreadable.count, unreadable.examples)
            if name in features:
                self._inspect(features[name], cells[name], columns[name], unreadable.count)
        return columns

    def _inspect(self, feature: Feature, cells: Cells, column: Column, unreadable: int) -> None:
        if isinstance(column, Categories):
            blank, odd = column.codes < 0, feature.unseen(column)
        else:
            blank, odd = np.isnan(column), feature.far_out(column)
        if len(rows := np.flatnonzero(odd)):
            what = "not seen in training" if isinstance(column, Categories) else "far outside"
            if feature.usual:
                what += f" the usual {feature.usual_range()}"
            examples = [cells[row] for row in rows[: 10 * EXAMPLES].tolist()]
            texts = [text if isinstance(text, str) else as_text(text.as_py()) for text in examples]
            self.faults[feature.name, what].add(len(rows), list(dict.fromkeys(texts)))
        if not feature.had_blanks and (count := int(blank.sum()) - unreadable):
            self.faults[feature.name, "blank, which it never was in training"].add(count, [])


def _unit(feature: Feature) -> str | None:
    """The unit that may be typed beside a number: a known one, or the kg of weight_kg."""
    words = name_words(feature.name).split()
    return feature.type.suffix or feature.unit or (words[-1] if len(words) > 1 else None)


def _unescaped(cells: Cells) -> Any:
    """A column to write out again: `write_csv` must not escape a formula twice."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from tabtrain.data.bulk import trimmed

    if cells.type != pa.string():
        return cells
    return pc.replace_substring_regex(trimmed(cells), f"^'({FORMULA})", r"\1")
