"""`edge-gslsf train`: from recordings to a model file."""

import os
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from edge_gslsf.cli.options import Channel, Rate
from edge_gslsf.cli.output import print_table, progress
from edge_gslsf.errors import InputError
from edge_gslsf.signal.units import FULL_SCALE

if TYPE_CHECKING:
    from edge_gslsf.model.classifier import Model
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
            help="The model's sample rate. Default: the lowest among the recordings, up to 25,600.",
        ),
    ] = None,
    window: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Window length. Default: 0.1, or more at a low rate."),
    ] = None,
    recipe: Annotated[Literal["field", "paper"], typer.Option(help="Settings of the method.")] = "field",
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="One seed gives one model.")] = 0,
    report: Annotated[Path | None, typer.Option(metavar="HTML", help="Also write a report.")] = None,
) -> None:
    """Learn a model from labelled recordings, or a baseline from healthy ones."""
    from edge_gslsf.training.inputs import Inputs
    from edge_gslsf.training.workflow import Trainer

    _check_output(output)
    if report:
        from edge_gslsf.reports.page import check_destination
        from edge_gslsf.study.evaluation import report_training

        check_destination(report)
    inputs = Inputs(rate, channel)
    entries = inputs.labelled(data, healthy or []), inputs.unlabelled(unlabeled or [])

    with progress() as bars:
        bar = cache(partial(bars.add_task, total=1))
        trainer = Trainer(
            model_rate, window, recipe, seed, lambda title, done: bars.update(bar(title), completed=done)
        )
        dataset, unlabelled = trainer.read(*entries)
        model = trainer.fit(dataset, unlabelled)
        # The score comes from a model that never saw the last part. The saved one learns from that too.
        training, held_out = dataset.split()
        tested = len(held_out) > 0 and len(model.classes) > 1
        trial = trainer.fit(training, unlabelled, "Testing") if tested else model
        model.save(output)
        if report:
            refit = partial(trainer.fit, unlabelled=unlabelled, title="Training for the report")
            report_training(report, trial, training, held_out, refit)

    _summarise(dataset, held_out, trial)
    unit = "" if model.unit in (None, FULL_SCALE) else f", in {model.unit}"
    print(f"Saved {output}: {model.sample_rate:g} Hz, windows of {model.window} samples{unit}.")
    if report:
        print(f"Wrote {report}.")


def _check_output(path: Path) -> None:
    from edge_gslsf.recordings.formats import is_model

    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path.parent}: no such folder, or it is read-only; save the model elsewhere")
    if path.exists() and (not path.is_file() or (path.stat().st_size and not is_model(path))):
        raise InputError(f"{path} exists and is not a model; give -o another name, such as pump.npz")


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
