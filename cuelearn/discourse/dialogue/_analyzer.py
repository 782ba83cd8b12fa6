"""The three stages of Levin et al. (2003, §5), as one object."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal
from urllib.parse import unquote

from attrs import define, evolve, field, frozen
from typing_extensions import Self

from cuelearn._errors import DataError, ModelError, NotFittedError, Option, warn
from cuelearn._files import PathLike, read_text, write_text
from cuelearn._pickling import Pickled
from cuelearn._settings import NONE, SEED, Allowed, RandomState, one_of, seed_of
from cuelearn.data import Dataset
from cuelearn.discourse.dialogue._corpora import JOINER, Corpus, Dialogues, Example, read_dialogues
from cuelearn.discourse.dialogue._datasets import labelled
from cuelearn.discourse.dialogue._grammar import PhraseGrammar
from cuelearn.discourse.dialogue._learned_parser import learn_parser
from cuelearn.discourse.dialogue._segmenter import Segmenter, learn_segmenter
from cuelearn.discourse.dialogue._stages import FEATURES, Parser, Stages, parsed
from cuelearn.discourse.dialogue._unit_labels import unit_examples
from cuelearn.discourse.dialogue._units import units
from cuelearn.discourse.dialogue._utterances import Phrase, Span, Utterance, is_word
from cuelearn.learners import (
    CLASSIFIER,
    ChainedClassifier,
    NetworkClassifier,
    adapted,
    fit_model,
)
from cuelearn.models import MAX_CHARACTERS

_OWNER = "DialogueAnalyzer"
_GRAMMAR = Allowed(
    "a PhraseGrammar, as from PhraseGrammar(text) or PhraseGrammar.read(path),",
    lambda value: isinstance(value, PhraseGrammar),
)
_ALLOWED = {
    "grammar": _GRAMMAR | NONE,
    "segmenter": CLASSIFIER | NONE,
    "learner": CLASSIFIER | NONE,
    "features": one_of(*FEATURES),
    "random_state": SEED,
}


@frozen
class DialogueUnit:
    """A part of an utterance that has one domain action: a speech act and its concepts.

    Attributes:
        start: Where the unit starts in the utterance, in characters from 0.
        end: Where it ends, so that ``utterance[start:end]`` is its text.
        text: The unit as it is written.
        speech_act: An act of the training dialogues, or the name of a grammar's ``act`` rule.
        concepts: What the act is about, in alphabetical order. There may be none.
        arguments: The arguments in the unit, from left to right.
    """

    start: int
    end: int
    text: str
    speech_act: str
    concepts: tuple[str, ...]
    arguments: tuple[Phrase, ...]


@define(eq=False)
class DialogueAnalyzer(Pickled):
    """Turn an utterance into units, each with a speech act, concepts and arguments.

    As in Levin et al. (2003), it parses the arguments, cuts the utterance into units, and then
    classifies each unit from its words and the names of its phrases.

    Args:
        grammar: Rules that find the arguments. Without them, :meth:`fit` learns a parser from the
            spans that the dialogues mark.
        segmenter: A learner, such as ``NetworkClassifier()`` or ``MemoryClassifier(k=3)``, that
            :meth:`fit` trains to find where units end in speech without punctuation. Without one,
            sentences are the units.
        learner: The learner of domain actions. It gets text features, and labels that are pairs.
            The default chains two networks, so the second has the speech act as a feature.
        features: What ``learner`` reads: ``"words"``, the ``"parse"`` labels, or ``"both"``.
        random_state: Seeds the learned parser and the default ``learner``.

    Example:
        >>> from cuelearn.discourse import DialogueAnalyzer, PhraseGrammar
        >>> grammar = PhraseGrammar("argument city: oslo | cork")
        >>> analyzer = DialogueAnalyzer(grammar).fit("docs/examples/dialogues_trains.json")
        >>> for unit in analyzer.analyze("I want to go to Oslo. How much is it?"):
        ...     print(unit.speech_act, unit.concepts, [each.text for each in unit.arguments])
        INFORM ('destination',) ['Oslo']
        REQUEST ('price',) []
    """

    grammar: PhraseGrammar | None = None
    segmenter: Any = None
    learner: Any = field(default=None, kw_only=True)
    features: Literal["words", "parse", "both"] = field(default="both", kw_only=True)
    random_state: RandomState = field(default=0, kw_only=True)
    _stages: Stages | None = field(default=None, init=False, repr=False)

    def fit(self, source: Dialogues) -> Self:
        """Train the stages. The learners that were given are left as they are.

        Args:
            source: Files, folders, or dialogues as dicts. Schema-Guided Dialogue teaches arguments
                and domain actions. Switchboard's file ``discourse`` teaches the segmenter and, if
                it is given alone, speech acts too.

        Returns:
            This analyzer.
        """
        for name, allowed in _ALLOWED.items():
            allowed.check(getattr(self, name), name, _OWNER)
        seed = seed_of(self.random_state)
        network = NetworkClassifier(random_state=seed)
        default = ChainedClassifier(first=network, second=network)
        learner = adapted(default if self.learner is None else self.learner, _OWNER)
        corpus = read_dialogues(source)
        segmenter = self._learn_segmenter(corpus)
        examples = corpus.examples
        parser = self.grammar or learn_parser(examples, seed)
        if parser is None and self.features == "parse":
            raise DataError(
                "These dialogues mark no arguments, so ",
                Option("features", "parse"),
                " has nothing to read. Give a ",
                Option("grammar"),
                ".",
            )
        data = _training_data(examples, parser, segmenter).select(FEATURES[self.features])
        self._stages = Stages(parser, segmenter, fit_model(learner, data))
        return self

    def analyze(self, text: str) -> list[DialogueUnit]:
        """Find the units of one utterance.

        Args:
            text: What one speaker said in one turn, with or without punctuation.

        Returns:
            The units from left to right; none if the text has no words.
        """
        stages, utterance = self._fitted, Utterance.of(text)
        (spans,) = parsed(stages.parser, [utterance])
        found = list(units(utterance, spans, stages.segmenter))
        rows = [(unit.words, unit.spans) for unit in found]
        actions = stages.classifier.predict(_table(rows, stages.segmenter))
        results = []
        for unit, (act, concepts) in zip(found, actions.tolist(), strict=True):
            start, end = utterance.starts[unit.tokens[0]], utterance.ends[unit.tokens[-1]]
            named = () if unit.act or not concepts else tuple(map(unquote, concepts.split(JOINER)))
            arguments = tuple(utterance.phrases(s for s in unit.spans if s.kind == "argument"))
            results.append(
                DialogueUnit(start, end, text[start:end], unit.act or act, named, arguments)
            )
        return results

    def save(self, path: PathLike) -> None:
        """Write the fitted analyzer, with its grammar, as one JSON file.

        Args:
            path: The file, which is replaced only once the new one is complete.
        """
        text = self._fitted.to_json()
        if len(text) > MAX_CHARACTERS:
            raise ModelError(
                f"not saved: over {MAX_CHARACTERS:,} characters could not be loaded.",
                file=path,
            )
        write_text(path, text)

    @classmethod
    def load(cls, path: PathLike) -> DialogueAnalyzer:
        """Read a file that :meth:`save` wrote. Loading runs no code.

        Args:
            path: The file.

        Returns:
            An analyzer that answers as the saved one did. Of the settings it has only the grammar,
            so give it the others again before another :meth:`fit`.

        Raises:
            ModelError: If the file is damaged, or is no saved analyzer.
        """
        text = read_text(path, most=MAX_CHARACTERS)
        try:
            stages = Stages.from_json(text)
        except ModelError as error:
            raise ModelError(error, file=path) from None
        analyzer = cls(stages.parser if isinstance(stages.parser, PhraseGrammar) else None)
        analyzer._stages = stages
        return analyzer

    @property
    def _fitted(self) -> Stages:
        if self._stages is None:
            raise NotFittedError(f"This {_OWNER} is not fitted yet: call fit first.")
        return self._stages

    def _learn_segmenter(self, corpus: Corpus) -> Segmenter | None:
        if self.segmenter is not None:
            return learn_segmenter(corpus.spoken, adapted(self.segmenter, _OWNER))
        if corpus.typed and corpus.spoken:
            warn("Switchboard's units are not used without a ", Option("segmenter"), " to train.")
        return None


def _training_data(
    turns: Sequence[Example], parser: Parser, segmenter: Segmenter | None
) -> Dataset:
    """Return a row for each turn, which may reach the classifier uncut, and for each unit."""
    parses = parsed(parser, [turn.utterance for turn in turns])
    rows = [(turn.utterance.words, spans) for turn, spans in zip(turns, parses, strict=True)]
    examples = list(turns)
    for example, unit in unit_examples(turns, parses):
        rows.append((unit.words, unit.spans))
        examples.append(example)
    return labelled(_table(rows, segmenter), list(map(_escaped, examples)), "domain_action")


def _escaped(example: Example) -> Example:
    """Return it with concepts that stay apart when joined, even one such as "bed+breakfast"."""
    actions = ((a, c.replace("%", "%25").replace(JOINER, "%2B")) for a, c in example.actions)
    return evolve(example, actions=tuple(actions))


def _table(
    rows: Sequence[tuple[list[str], list[Span]]], segmenter: Segmenter | None
) -> dict[str, Any]:
    """Return the features. Where speech is expected, no model may lean on a question mark."""
    texts = [words if segmenter is None else list(filter(is_word, words)) for words, _ in rows]
    return {"text": texts, "parse": [[span.name for span in spans] for _, spans in rows]}
