"""The three stages of Levin et al. (2003, §5) as one object, and its JSON form."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias
from urllib.parse import unquote

from attrs import define, evolve, field, frozen
from typing_extensions import Self

from cuelearn._errors import DataError, ModelError, NotFittedError, Option, listed, quoted, warn
from cuelearn._files import PathLike, read_text, write_text
from cuelearn._pickling import Pickled
from cuelearn._settings import BOOLEAN, NONE, SEED, Allowed, RandomState, one_of, seed_of
from cuelearn.discourse._passages import Phrase, Span, Utterance
from cuelearn.discourse._tokenizer import is_word
from cuelearn.discourse.dialogue._corpora import (
    JOINER,
    Corpus,
    Dialogues,
    Example,
    labelled,
    read_dialogues,
)
from cuelearn.discourse.dialogue._grammar import PhraseGrammar
from cuelearn.discourse.dialogue._learned_parser import (
    SPAN_FEATURES,
    TAGS,
    TOKEN_FEATURES,
    LearnedParser,
    Lexicon,
    learn_parser,
)
from cuelearn.discourse.dialogue._segmenter import (
    BOUNDARY,
    LABELS,
    N_CLASSES,
    NUMBERS,
    TEXTS,
    BoundaryCounts,
    Segmenter,
    learn_segmenter,
)
from cuelearn.discourse.dialogue._units import unit_examples, units
from cuelearn.learners import CLASSIFIER, ChainedClassifier, NetworkClassifier, adapted, fit_model
from cuelearn.models import (
    MAX_CHARACTERS,
    JsonReader,
    Model,
    decisions_from,
    from_json,
    is_pair,
    to_json,
)

Parser: TypeAlias = PhraseGrammar | LearnedParser | None

FEATURES = {"words": ("text",), "parse": ("parse",), "both": ("text", "parse")}
"""The classifier's text features, for each value of the analyzer's setting."""

_FORMAT, _VERSION = "cuelearn dialogue analyzer", 2  # 2 added the licenses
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
    "licensing": BOOLEAN,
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
        licensing: Whether to reject a domain action that does not license the unit's arguments,
            and take the most probable one that does. An action licenses its own concepts, and the
            arguments that it had in training.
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
    licensing: bool = field(default=True, kw_only=True)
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
            problem = "These dialogues mark no arguments, so ", Option("features", "parse")
            raise DataError(*problem, " has nothing to read. Give a ", Option("grammar"), ".")
        rows, examples = _training_rows(examples, parser)
        data = labelled(_table(rows, segmenter), examples, "domain_action")
        classifier = fit_model(learner, data.select(FEATURES[self.features]))
        pairs = ((x.domain_action, spans) for x, (_, spans) in zip(examples, rows, strict=True))
        self._stages = Stages(
            parser, segmenter, classifier, Licenses.of(pairs if self.licensing else ())
        )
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
        classes: Sequence[Any] = stages.classifier.schema.classes
        shares, winners = decisions_from(stages.classifier, _table(rows, stages.segmenter))
        results = []
        for unit, own, winner in zip(found, shares.tolist(), winners.tolist(), strict=True):
            by_action = dict(zip(classes, own, strict=True))
            act, concepts = stages.licenses.choose(classes[winner], by_action, unit.spans)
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


def _training_rows(
    turns: Sequence[Example], parser: Parser
) -> tuple[list[tuple[list[str], list[Span]]], list[Example]]:
    """Return a row for each turn, which may reach the classifier uncut, and for each unit."""
    parses = parsed(parser, [turn.utterance for turn in turns])
    rows = [(turn.utterance.words, spans) for turn, spans in zip(turns, parses, strict=True)]
    examples = list(turns)
    for example, unit in unit_examples(turns, parses):
        rows.append((unit.words, unit.spans))
        examples.append(example)
    return rows, list(map(_escaped, examples))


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


def parsed(parser: Parser, utterances: Sequence[Utterance]) -> list[list[Span]]:
    return [[] for _ in utterances] if parser is None else parser._spans(utterances)


@frozen(eq=False)
class Licenses(Pickled):
    """The names of the arguments that each domain action allows, the commonest action first."""

    names: Mapping[tuple[str, ...], set[str]]

    @classmethod
    def of(cls, examples: Iterable[tuple[tuple[str, str], Iterable[Span]]]) -> Licenses:
        counts: Counter[tuple[str, str]] = Counter()
        names: dict[tuple[str, ...], set[str]] = {}
        for action, spans in examples:
            counts[action] += 1
            names.setdefault(action, set(action[1].split(JOINER))).update(_arguments(spans))
        return cls({action: names[action] for action, _ in counts.most_common()})

    def choose(self, best: Any, shares: Mapping[Any, float], spans: Iterable[Span]) -> Any:
        """Return the most probable of the actions that license the most of these arguments."""
        wanted = _arguments(spans)
        counts = {action: len(own & wanted) for action, own in self.names.items()}
        if counts.get(best, 0) == max(counts.values(), default=0):
            return best
        return max(counts, key=lambda action: (counts[action], shares.get(action, 0.0)))


def _arguments(spans: Iterable[Span]) -> set[str]:
    return {span.name for span in spans if span.kind == "argument"}


@frozen(eq=False)
class Stages(Pickled):
    """What an analyzer has learned."""

    parser: Parser
    segmenter: Segmenter | None
    classifier: Model
    licenses: Licenses = Licenses({})

    def to_json(self) -> str:
        """Return JSON in which each model stands as :func:`~cuelearn.save_model` writes it."""
        parts: dict[str, Any] = {"format": _FORMAT, "version": _VERSION}
        if isinstance(self.parser, PhraseGrammar):
            parts["grammar"] = self.parser.text
        elif self.parser is not None:
            lexicon = self.parser.lexicon
            parts["phrases"] = [[name, words] for words, name in lexicon.phrases.items()]
            parts["known_words"], parts["plain_words"] = map(sorted, (lexicon.words, lexicon.plain))
            parts["tagger"], parts["namer"] = self.parser.tagger, self.parser.namer
        if self.segmenter is not None:
            counts = self.segmenter.counts
            parts["turns"] = [list(map(" ".join, turn)) for turn in counts.turns]
            parts["word_classes"] = list(counts.classes.items())
            parts["segmenter"] = self.segmenter.model
        parts["classifier"] = self.classifier
        parts["licenses"] = [[action, sorted(own)] for action, own in self.licenses.names.items()]
        members = (
            f'"{key}": {to_json(part).rstrip() if isinstance(part, Model) else json.dumps(part)}'
            for key, part in parts.items()
        )
        return "{\n" + ",\n".join(members) + "\n}\n"

    @classmethod
    def from_json(cls, text: str) -> Stages:
        saved = JsonReader(_parse(text))
        if (name := saved.get("format")) is None or name.content != _FORMAT:
            raise ModelError(f'this is not a saved analyzer: it lacks "format": "{_FORMAT}".')
        if (version := saved["version"].integer(at_least=1)) > _VERSION:
            raise ModelError(
                f"this analyzer is in format {version}, and this cuelearn reads formats up to "
                f"{_VERSION}. Upgrade cuelearn to load it."
            )
        classifier = _model(saved["classifier"], dict.fromkeys(FEATURES["both"], "text"))
        for label in classifier.classes:
            if not is_pair(label) or not all(isinstance(part, str) for part in label):
                raise saved["classifier"].error(f"{quoted(label)} is not an act and its concepts.")
        entries = (entry.items(2) for entry in (saved["licenses"] if version > 1 else ()))
        names = {_strings(action.items(2)): set(_strings(own)) for action, own in entries}
        stages = cls(_parser(saved), _segmenter(saved), classifier, Licenses(names))
        saved.check_all_read()
        return stages


def _parse(text: str) -> Any:
    if len(text) > MAX_CHARACTERS:
        raise ModelError(f"a saved analyzer may have at most {MAX_CHARACTERS:,} characters.")
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ModelError(
            f"this is not valid JSON, so it is damaged, cut short or no saved analyzer: {error}."
        ) from None


def _parser(saved: JsonReader) -> Parser:
    if grammar := saved.get("grammar"):
        text = grammar.string()
        try:
            return PhraseGrammar(text)
        except ModelError as error:
            raise grammar.error(str(error)) from None
    if saved.get("tagger") is None:
        return None
    entries = (entry.items(2) for entry in saved["phrases"])
    phrases = {_strings(words): name.string() for name, words in entries}
    if () in phrases:
        raise saved["phrases"].error("every phrase must have a word.")
    known, plain = (frozenset(_strings(saved[key])) for key in ("known_words", "plain_words"))
    tagger = _model(saved["tagger"], dict.fromkeys(TOKEN_FEATURES, "nominal"), TAGS)
    namer = _model(saved["namer"], dict.fromkeys(SPAN_FEATURES, "text"))
    if not all(isinstance(name, str) for name in namer.classes):
        raise saved["namer"].error("the names of arguments must be strings.")
    return LearnedParser(Lexicon(phrases, known, plain), tagger, namer)


def _segmenter(saved: JsonReader) -> Segmenter | None:
    if saved.get("segmenter") is None:
        return None
    turns = [[unit.split() for unit in _strings(turn)] for turn in saved["turns"]]
    if not all(turns) or not all(map(all, turns)) or all(len(turn) == 1 for turn in turns):
        raise saved["turns"].error("every unit must have a word, and some turn two units.")
    pairs = (entry.items(2) for entry in saved["word_classes"])
    classes = {word.string(): number.integer(at_most=N_CLASSES - 1) for word, number in pairs}
    kinds = dict.fromkeys(NUMBERS, "numeric") | dict.fromkeys(TEXTS, "text")
    model = _model(saved["segmenter"], kinds, LABELS)
    if BOUNDARY not in model.classes:
        raise saved["segmenter"].error(f"it lacks the class {quoted(BOUNDARY)}.")
    return Segmenter(BoundaryCounts(turns, classes), model)


def _strings(saved: Iterable[JsonReader]) -> tuple[str, ...]:
    return tuple(item.string() for item in saved)


def _model(saved: JsonReader, kinds: Mapping[str, str], classes: Collection[str] = ()) -> Model:
    """Return a model that reads only features of these names and kinds."""
    try:
        model = from_json(json.dumps(saved.content))
    except (ModelError, RecursionError) as error:
        raise saved.error(str(error)) from None
    for feature in model.schema.features:
        if kinds.get(feature.name) != feature.kind:
            raise saved.error(f"there is no {feature.kind} feature {quoted(feature.name)} to read.")
    if classes and not set(model.classes) <= set(classes):
        raise saved.error(f"its classes must be among {listed(classes)}.")
    return model
