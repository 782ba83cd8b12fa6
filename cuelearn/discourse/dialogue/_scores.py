"""How well the first two stages do, and how far domains share their domain actions."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import accumulate
from typing import Any

from attrs import frozen

from cuelearn.discourse.dialogue._corpora import Example
from cuelearn.discourse.dialogue._segmenter import Segmenter
from cuelearn.discourse.dialogue._utterances import Span
from cuelearn.evaluation import Block, Grid, Tabular, amount, percent


def matches(true: Set[Any], found: Set[Any]) -> Counter[str]:
    return Counter(true=len(true), found=len(found), right=len(true & found))


def span_matches(pairs: Iterable[tuple[Example, Sequence[Span]]]) -> dict[str, Counter[str]]:
    """Count the arguments that a parser has found exactly, without and with their names."""
    spans: Counter[str] = Counter()
    named: Counter[str] = Counter()
    for example, found in pairs:
        spans += matches(*({(s.first, s.stop) for s in own} for own in (example.arguments, found)))
        named += matches(set(example.arguments), set(found))
    return {"spans": spans, "spans with names": named}


def boundary_matches(segmenter: Segmenter, turns: Sequence[Sequence[Example]]) -> Counter[str]:
    """Count the boundaries inside turns. Those at the edges of a turn are given."""
    words = [[word for unit in turn for word in unit.utterance.words] for turn in turns]
    counts: Counter[str] = Counter()
    for turn, found in zip(turns, segmenter.boundaries(words), strict=True):
        true = accumulate(len(unit.utterance.words) for unit in turn[:-1])
        counts += matches(set(true), set(found))
    return counts


@frozen(eq=False, repr=False)
class Detection(Tabular):
    """Precision, recall and F1, pooled over all held-out turns."""

    counts: Mapping[str, Counter[str]]

    def to_records(self) -> list[dict[str, Any]]:
        return [
            {
                "name": name,
                "true": n["true"],
                "precision": n["right"] / max(n["found"], 1),
                "recall": n["right"] / max(n["true"], 1),
                "f1": 2 * n["right"] / max(n["true"] + n["found"], 1),
            }
            for name, n in self.counts.items()
        ]

    def _blocks(self) -> list[Block]:
        rows = [
            [r["name"], amount(r["true"]), *(percent(r[k]) for k in ("precision", "recall", "f1"))]
            for r in self.to_records()
        ]
        return [Grid(["", "true", "precision", "recall", "F1"], rows)]


@frozen(eq=False, repr=False)
class Overlap(Tabular):
    """The paper's Table 3: each domain's actions, and how many of them another domain has too."""

    actions: Mapping[str, Counter[tuple[str, str]]]

    @classmethod
    def of(cls, examples: Iterable[Example]) -> Overlap:
        actions: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        for example in examples:
            if len(example.domains) == 1:  # a turn about two would overlap with itself
                actions[example.domains[0]][example.domain_action] += 1
        return cls(dict(sorted(actions.items())))

    def to_records(self) -> list[dict[str, Any]]:
        n_domains = Counter(action for own in self.actions.values() for action in own)
        records = []
        for domain, own in self.actions.items():
            shared = [count for action, count in own.items() if n_domains[action] > 1]
            records.append(
                {"domain": domain, "types": len(own), "type_overlap": len(shared)}
                | {"turns": own.total(), "token_overlap": sum(shared) / own.total()}
            )
        return records

    def _blocks(self) -> list[Block]:
        header = ["domain", "domain actions", "also elsewhere", "turns", "with such an action"]
        rows = [
            [domain, *map(amount, counts), percent(share)]
            for domain, *counts, share in (record.values() for record in self.to_records())
        ]
        return [Grid(header, rows), "Turns that touch two domains are left out."]
