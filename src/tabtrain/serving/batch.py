"""Score a file a chunk at a time, so that memory stays flat however long it is."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tabtrain.config.dataset import DatasetConfig
from tabtrain.config.parsing import parse
from tabtrain.config.text import dataset_values
from tabtrain.data.csv_output import write_csv
from tabtrain.data.inputs import InputReader
from tabtrain.errors import RunError, UserError, unknown
from tabtrain.files import replacing
from tabtrain.model.predictor import Predictor
from tabtrain.runs.folder import RECORD, read_record
from tabtrain.serving.scoring import answers_for, warnings_of

# The other dataset settings were fixed by training.
READING = ("separator", "header", "names", "sheet", "encoding", "decimal", "date_order", "missing")
NOT_CSV = (".xlsx", ".xls", ".ods", ".parquet", ".json", ".gz", ".zip")


def reading_config(words: list[str]) -> DatasetConfig:
    """From `dataset.KEY=VALUE` words that say how to read a file."""
    settings = dataset_values(words)
    for key in settings:
        if key not in READING:
            raise unknown("reading setting", f"dataset.{key}", (f"dataset.{k}" for k in READING))
    return parse(DatasetConfig, settings, "dataset.")


def predict_file(
    predictor: Predictor,
    path: Path,
    config: DatasetConfig,
    keep: Sequence[str],
    strict: bool,
    stream: BinaryIO,
) -> tuple[int, list[str]]:
    """Write the predictions as CSV. Returns the number of rows and the warnings."""
    reader, rows = InputReader(predictor.encoder), 0
    if strict:  # a pass of its own, as rows that went down a pipe cannot be taken back
        for _ in reader.read_file(path, config):
            pass
        warnings_of(reader, strict)
    for batch in reader.read_file(path, config, keep):
        answers = answers_for(predictor, batch)
        if clash := batch.kept.keys() & answers:
            raise UserError(f"Cannot keep '{min(clash)}': the predictions have that column too.")
        write_csv(batch.kept | answers, stream, header=not rows)
        rows += len(next(iter(answers.values())))
    return rows, reader.warnings()


@contextmanager
def writing(output: Path | None, run: Path, source: Path | None = None) -> Iterator[BinaryIO]:
    """Stdout, or a file that appears whole or not at all."""
    if output is None:
        yield sys.stdout.buffer
        return
    _check_output(output, run, source)
    with replacing(output.resolve()) as scratch:
        try:
            stream = scratch.open("wb")
        except OSError as error:
            raise UserError(
                f"Cannot write {output}: {error.strerror}. Choose another folder with -o."
            ) from None
        try:
            with stream:
                yield stream
        except OSError as error:
            raise RunError(f"Cannot write {output}: {error.strerror}.") from None


def _check_output(output: Path, run: Path, source: Path | None) -> None:
    if output.suffix.lower() in NOT_CSV:
        raise UserError(f"Predictions are written as CSV. Give -o {output.with_suffix('.csv')}.")
    if not output.parent.is_dir():
        raise UserError(f"Cannot write {output}: there is no folder {output.parent}.")
    if not output.exists():
        return
    if not output.is_file():
        raise UserError(f"{output} is not a plain file. Give -o a file name, or leave it out.")
    if source and source.exists() and output.samefile(source):
        raise UserError(f"{output} is the input file. Give -o another name.")
    if output.resolve() in {(run / name).resolve() for name in [RECORD, *read_record(run).files]}:
        raise UserError(f"{output} is one of the run's own files. Give -o another name.")
