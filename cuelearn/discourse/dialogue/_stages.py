"""What an analyzer has learned, and its JSON form."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeAlias

from attrs import frozen

from cuelearn._errors import ModelError, listed, quoted
from cuelearn.discourse.dialogue._grammar import PhraseGrammar
from cuelearn.discourse.dialogue._learned_parser import (
    SPAN_FEATURES,
    TAGS,
    TOKEN_FEATURES,
    LearnedParser,
    Lexicon,
)
from cuelearn.discourse.dialogue._segmenter import (
    BOUNDARY,
    LABELS,
    NUMBERS,
    TEXTS,
    BoundaryCounts,
    Segmenter,
)
from cuelearn.discourse.dialogue._utterances import Span, Utterance
from cuelearn.discourse.dialogue._word_classes import N_CLASSES
from cuelearn.models import MAX_CHARACTERS, JsonReader, Model, from_json, is_pair, to_json

Parser: TypeAlias = PhraseGrammar | LearnedParser | None

FEATURES = {"words": ("text",), "parse": ("parse",), "both": ("text", "parse")}
"""The classifier's text features, for each value of the analyzer's setting."""

_FORMAT, _VERSION = "cuelearn dialogue analyzer", 1


def parsed(parser: Parser, utterances: Sequence[Utterance]) -> list[list[Span]]:
    return [[] for _ in utterances] if parser is None else parser._spans(utterances)


@frozen(eq=False)
class Stages:
    parser: Parser
    segmenter: Segmenter | None
    classifier: Model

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
        stages = cls(_parser(saved), _segmenter(saved), classifier)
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
    phrases = {}
    for entry in saved["phrases"]:
        name, words = entry.items(2)
        phrases[_strings(words)] = name.string()
    known, plain = (frozenset(w.string() for w in saved[k]) for k in ("known_words", "plain_words"))
    tagger = _model(saved["tagger"], dict.fromkeys(TOKEN_FEATURES, "nominal"), TAGS)
    namer = _model(saved["namer"], dict.fromkeys(SPAN_FEATURES, "text"))
    if not all(isinstance(name, str) for name in namer.classes):
        raise saved["namer"].error("the names of arguments must be strings.")
    return LearnedParser(Lexicon(phrases, known, plain), tagger, namer)


def _segmenter(saved: JsonReader) -> Segmenter | None:
    if saved.get("segmenter") is None:
        return None
    turns = [[unit.split() for unit in _strings(turn)] for turn in saved["turns"]]
    if not all(map(all, turns)) or all(len(turn) == 1 for turn in turns):
        raise saved["turns"].error("every unit must have a word, and some turn two units.")
    pairs = (entry.items(2) for entry in saved["word_classes"])
    classes = {word.string(): number.integer(at_most=N_CLASSES - 1) for word, number in pairs}
    kinds = dict.fromkeys(NUMBERS, "numeric") | dict.fromkeys(TEXTS, "text")
    model = _model(saved["segmenter"], kinds, LABELS)
    if BOUNDARY not in model.classes:
        raise saved["segmenter"].error(f"it lacks the class {quoted(BOUNDARY)}.")
    return Segmenter(BoundaryCounts(turns, classes), model)


def _strings(saved: JsonReader) -> tuple[str, ...]:
    if not (strings := tuple(item.string() for item in saved)):
        raise saved.error("this list must not be empty.")
    return strings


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
