"""`edge-gslsf train`: from recordings to a model file."""

import math
import os
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from edge_gslsf.cli.options import Channel, Rate
from edge_gslsf.cli.output import print_table, progress
from edge_gslsf.errors import InputError
from edge_gslsf.model.labels import is_healthy
from edge_gslsf.signal.units import FULL_SCALE

if TYPE_CHECKING:
    from rich.progress import Progress

    from edge_gslsf.model.classifier import Model
    from edge_gslsf.recordings.entries import Entry
    from edge_gslsf.training.dataset import Dataset


class TrainCommand(TyperCommand):
    """Lets one `--healthy` or `--unlabeled` take all the paths that follow it, as a glob gives them."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spread: list[str] = []
        flag = None
        for word in args:
            if word.startswith("-"):
                flag = word if word in ("--healthy", "--unlabeled") else None
            elif flag and spread[-1] != flag:
                spread.append(flag)
            spread.append(word)
        return super().parse_args(ctx, spread)


def train(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="Model file to write.")],
    data: Annotated[
        Path | None,
        typer.Argument(metavar="DATA", help="A folder with one subfolder a label, or a manifest CSV."),
    ] = None,
    healthy: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH...", help="Recordings of the healthy machine; alone, they give a baseline."
        ),
    ] = None,
    unlabeled: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH...", help="Recordings without labels, for pre-training."),
    ] = None,
    rate: Rate = None,
    channel: Channel = None,
    model_rate: Annotated[
        float | None,
        typer.Option(
            metavar="HZ",
            min=100,
            max=1_000_000,
            help="The model's sample rate. Default: the lowest among the recordings, up to 25,600.",
        ),
    ] = None,
    window: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS", min=0.001, max=2, help="Window length. Default: 0.1, or more at a low rate."
        ),
    ] = None,
    recipe: Annotated[Literal["field", "paper"], typer.Option(help="Settings of the method.")] = "field",
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="One seed gives one model.")] = 0,
    report: Annotated[Path | None, typer.Option(metavar="HTML", help="Also write a report.")] = None,
) -> None:
    """Learn a model from labelled recordings, or a baseline from healthy ones."""
    from edge_gslsf.recordings.entries import find_entries
    from edge_gslsf.training.dataset import WINDOW_SECONDS, load_dataset
    from edge_gslsf.training.recipes import RECIPES
    from edge_gslsf.training.shortcuts import warn_of_shortcuts

    _check_output(output)
    seconds, shortest = window or WINDOW_SECONDS, 2 * RECIPES[recipe].n_in
    if not math.isfinite(seconds * (model_rate or 1)):
        raise InputError("--window and --model-rate must be numbers; give, say, --window 0.1")
    if report:
        from edge_gslsf.reports.page import check_destination
        from edge_gslsf.study.evaluation import report_training

        check_destination(report)
    entries = _labelled(data, healthy or [], rate, channel)
    extra = [replace(entry, label=None) for entry in find_entries(unlabeled or [], rate, channel)]

    with progress() as bars:
        dataset = load_dataset(
            entries,
            model_rate,
            seconds=seconds,
            shortest=1 if window else shortest,
            progress=_bar(bars, "Reading"),
        )
        if dataset.X.shape[1] < shortest:
            needed = math.ceil(1000 * shortest / dataset.sample_rate) / 1000
            raise InputError(f"a window needs {shortest} samples or more; give --window {needed:g} at least")
        warn_of_shortcuts(dataset)
        like = dataset.sample_rate, dataset.X.shape[1], dataset.unit
        pool = load_dataset(extra, *like, progress=_bar(bars, "Reading unlabelled")).X if extra else None

        def fit(X: Any, y: Any, title: str = "Training for the report") -> "Model":
            from edge_gslsf.training.estimator import GSLSF

            advance = _bar(bars, title)
            estimator = GSLSF(dataset.sample_rate, recipe=recipe, random_state=seed)
            estimator.fit(X, y, X_unlabeled=pool, progress=lambda _, fraction: advance(fraction))
            return replace(estimator.model_, unit=dataset.unit)

        # The score comes from a model that never saw the last part. The saved one learns from that too.
        model = fit(dataset.X, dataset.y, "Training")
        model = replace(model, provenance={**model.provenance, "recordings": _provenance(dataset)})
        training, held_out = dataset.split()
        tested = len(held_out) > 0 and len(model.classes) > 1
        trial = fit(training.X, training.y, "Testing") if tested else model
        model.save(output)
        if report:
            report_training(report, trial, training, held_out, fit)

    _summarise(dataset, held_out, trial)
    unit = "" if model.unit in (None, FULL_SCALE) else f", in {model.unit}"
    print(f"Saved {output}: {model.sample_rate:g} Hz, windows of {model.window} samples{unit}.")
    if report:
        print(f"Wrote {report}.")


def _check_output(path: Path) -> None:
    from edge_gslsf.recordings.reader import format_of

    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path.parent}: no such folder, or it is read-only; save the model elsewhere")
    if path.exists() and (not path.is_file() or (path.stat().st_size and format_of(path) != "model")):
        raise InputError(f"{path} exists and is not a model; give -o another name, such as pump.npz")


def _labelled(
    data: Path | None, healthy: list[Path], rate: float | None, channel: str | None
) -> list["Entry"]:
    from edge_gslsf.recordings.entries import find_entries, labelled_entries

    if data is None and not healthy:
        raise InputError("nothing to learn from; give DATA right after 'train', or --healthy PATH...")
    entries = labelled_entries(data, rate, channel) if data else []
    label = next((entry.label for entry in entries if is_healthy(entry.label)), "normal")
    # A manifest may list faults too, which must never join the baseline.
    found = find_entries([part for path in healthy for part in _healthy_part(path)], rate, channel)
    added = [entry for entry in found if entry.label is None or is_healthy(entry.label)]
    if healthy and not added:
        raise InputError("--healthy lists only faults; label the healthy recordings 'normal'")
    entries += [replace(entry, label=label) for entry in added]
    if len({entry.label for entry in entries}) == 1 and not is_healthy(entries[0].label):
        raise InputError(
            f"'{entries[0].label}' is the only label; add another, or use --healthy if the machine is healthy"
        )
    return entries


def _healthy_part(path: Path) -> list[Path]:
    """Of a folder with one subfolder a label, as `record` fills it, only the healthy one."""
    children = sorted(path.iterdir()) if path.is_dir() else []
    if any(child.name.casefold() == "manifest.csv" for child in children):
        return [path]
    folders = [child for child in children if child.is_dir() and not child.name.startswith(".")]
    chosen = [folder for folder in folders if is_healthy(folder.name)]
    if not 0 < len(chosen) < len(folders):
        return [path]
    warnings.warn(
        f"of {path}, only {chosen[0].name} counts as healthy; name any other folder that is", stacklevel=1
    )
    return chosen


def _bar(bars: "Progress", title: str) -> Callable[[float], None]:
    update = partial(bars.update, bars.add_task(title, total=1))
    return lambda fraction: update(completed=fraction)


def _provenance(dataset: "Dataset") -> list[dict[str, str | None]]:
    return [
        {
            "name": origin.entry.path.name,
            "label": origin.entry.label,
            "condition": origin.entry.condition,
            "fingerprint": origin.fingerprint,
        }
        for origin in (dataset.origins[index] for index in sorted(set(dataset.recording)))
    ]


def _summarise(dataset: "Dataset", held_out: "Dataset", trial: "Model") -> None:
    baseline = len(trial.classes) == 1
    scored = len(held_out) > 0 and not baseline
    right = trial.predict(held_out.X) == held_out.y if scored else None
    rows, scores = [], []
    for label in trial.classes:
        lengths = [origin.seconds for origin in dataset.origins if origin.entry.label == label]
        rows.append([label, len(lengths), f"{sum(lengths):,.1f}", f"{(dataset.y == label).sum():,}"])
        if right is not None and len(hits := right[held_out.y == label]):
            scores.append(hits.mean())
            rows[-1] += [f"{len(hits):,}", f"{hits.mean():.1%}"]
    print_table(["label", "recordings", "seconds", "windows", *["held out", "right"] * scored], rows)
    print()
    if baseline:
        print("A healthy baseline: whatever is unlike these recordings will be 'unknown'.")
        if dataset.X.size < 10 * dataset.sample_rate:
            print("With under 10 s, little can be held out to set its thresholds; record more when you can.")
    elif not scored:
        print("Accuracy is not measured: with one window a label, nothing can be held out.")
    else:
        print(
            f"Held-out accuracy: {sum(scores) / len(scores):.1%}, the mean over {len(scores)} of {len(rows)} "
            "labels, on the last quarter of each recording.\n"
            "These are the bearings it trained on; expect less on others."
        )
