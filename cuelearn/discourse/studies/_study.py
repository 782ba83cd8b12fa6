"""Run a study, and show what it found."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any

from attrs import frozen

from cuelearn import export
from cuelearn._errors import Option, SettingError, WriteError, quoted, require, suggestion
from cuelearn._files import PathLike, write_text
from cuelearn._settings import SEED, RandomState, seed_of
from cuelearn.discourse.studies import _conjunctions, _cue_phrases, _cue_placement, _dialogue_acts
from cuelearn.discourse.studies._protocol import Procedure, Section, accuracy, table
from cuelearn.evaluation import Comparison
from cuelearn.models import Model

_SUMMARY = "Summary"
_EXPERIMENTS = {
    "cue-phrases": (_cue_phrases, "Discourse or sentential cue phrases (Litman 1996)"),
    "cue-placement": (_cue_placement, "Cue occurrence and placement (Di Eugenio et al. 1997)"),
    "conjunctions": (_conjunctions, "Conjunctions as clause boundaries (Jørgensen 2007)"),
    "dialogue-acts": (_dialogue_acts, "Speech acts and domain actions (Levin et al. 2003)"),
}

STUDIES: Mapping[str, str] = MappingProxyType(
    {name: title for name, (_, title) in _EXPERIMENTS.items()}
)
"""The title of each study that :func:`run_study` knows."""


@frozen(eq=False, repr=False)
class Study:
    """What a study found. ``print`` shows all of it.

    Attributes:
        title: The study's subject and its paper.
    """

    title: str
    _sections: Mapping[str, list[Any]]

    @property
    def results(self) -> dict[str, Any]:
        """The main result under each heading, such as a comparison or a table."""
        return self._first(lambda part: hasattr(part, "to_records") and not isinstance(part, Model))

    @property
    def models(self) -> dict[str, Any]:
        """The tree or rule set under each heading that has one, learned from all rows."""
        return self._first(lambda part: isinstance(part, Model))

    def to_html(self) -> str:
        """Make a report.

        Returns:
            One self-contained page: the summary, then the tables, plots and models.
        """
        headings = sorted(self._sections, key=lambda heading: heading != _SUMMARY)
        sections = {heading: list(_illustrated(self._sections[heading])) for heading in headings}
        return export.to_report(self.title, sections)

    def __str__(self) -> str:
        return "\n".join(
            _text(heading, parts, title=None if place else self.title)
            for place, (heading, parts) in enumerate(self._sections.items())
        )

    def __repr__(self) -> str:
        return f"<Study: {self.title}>"

    def _first(self, is_wanted: Callable[[Any], bool]) -> dict[str, Any]:
        return {
            heading: found[0]
            for heading, parts in self._sections.items()
            if (found := list(filter(is_wanted, parts)))
        }


def run_study(
    name: str,
    source: Any,
    *,
    lexicon: Iterable[str] | None = None,
    labels: Mapping[str, str] | None = None,
    features: str | Iterable[str] | None = None,
    report: PathLike | None = None,
    show: Callable[[str], object] | None = None,
    n_jobs: int | None = 1,
    random_state: RandomState = 0,
    progress: bool | None = None,
) -> Study:
    """Run a paper's experiments on a corpus, or on your own material.

    Documents are sorted by name and dealt in turn into ten folds. Without documents, rows are
    dealt at random.

    Args:
        name: One of :data:`STUDIES`.
        source: What the study's ``*_dataset`` function takes, such as a corpus's folder or the
            passages of :func:`read_concordance`. All but ``"dialogue-acts"`` also take a coded
            table: a :class:`~cuelearn.Dataset`, or a file whose last column is the label.
        lexicon: The cue phrases or the conjunctions, in place of the default ones.
        labels: New names for the labels of a table or of cue phrases. Hirschberg and Litman's
            models need such as ``{"DM": "discourse", "nonDM": "sentential"}``; the other
            experiments take any labels.
        features: For cue phrases, the tokens' fields or the passages' metadata to study too.
        report: An HTML file to write, with plots.
        show: A function, such as ``print``, that gets each section's text as soon as it is ready.
        n_jobs: The number of processes, or -1 for one on each core.
        random_state: The seed of all that is random.
        progress: Whether to show a bar. By default only for a long run on a terminal.

    Returns:
        The tables and the best models, by heading.
    """
    if not isinstance(name, str) or name not in STUDIES:
        raise SettingError(f"There is no study {quoted(name)}. {suggestion(name, STUDIES)}")
    if report is not None:  # fail now, not after minutes of work
        require("matplotlib", extra="plot")
        if Path(report).is_dir() or not Path(report).parent.is_dir():
            raise WriteError("cannot be written: name a file in a folder that exists.", file=report)
    if show is not None and not callable(show):
        raise SettingError(Option("show"), f" must be a function, not {quoted(show)}.")
    SEED.check(random_state, "random_state", "run_study")
    run = Procedure(n_jobs, seed_of(random_state), progress, lexicon, labels, features)
    sections: dict[str, list[Any]] = {}
    for heading, parts in _sections(name, source, run):
        if show is not None:
            show(_text(heading, parts, title=None if sections else STUDIES[name]))
        sections[heading] = parts
    study = Study(STUDIES[name], sections)
    if report is not None:
        write_text(report, study.to_html())
    return study


def _sections(name: str, source: Any, run: Procedure) -> Iterator[Section]:
    yield from _EXPERIMENTS[name][0].sections(source, run)
    records = [
        {"task": task, "model": model, "accuracy": accuracy(estimate), "size": estimate.size}
        for (task, model), estimate in run.summary.items()
    ]
    note = "Accuracy is over all held-out rows. Size is the mean number of leaves or conditions."
    yield _SUMMARY, [table(records, "accuracy", note)]


def _text(heading: str, parts: list[Any], title: str | None) -> str:
    """Return a section under the study's title, if it is the first, or else after a blank line."""
    top = "" if title is None else f"{title}\n{'=' * len(title)}\n"
    texts = (str(part) for part in parts if not callable(part))
    return "\n\n".join([f"{top}\n{heading}\n{'-' * len(heading)}", *texts])


def _illustrated(parts: list[Any]) -> Iterator[Any]:
    for part in parts:
        yield part() if callable(part) else part
        if isinstance(part, Comparison) and len(part.estimates) > 1:
            yield export.plot_intervals(part)
