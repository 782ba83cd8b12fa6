"""The commands about dialogue: fit-analyzer, analyze and parse."""

from __future__ import annotations

import json
import os
from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from attrs import asdict

from cuelearn._errors import SettingError
from cuelearn._files import STANDARD_INPUT, reading
from cuelearn.cli._learners import add_learners, chosen_learners
from cuelearn.cli._parsing import (
    Arguments,
    Commands,
    Parser,
    add_choice,
    add_command,
    add_output,
    given,
    input_path,
    output,
)
from cuelearn.discourse import DialogueAnalyzer, PhraseGrammar, is_dialogue_file
from cuelearn.learners import (
    BestWords,
    C45Classifier,
    C45RulesClassifier,
    ChainedClassifier,
    MemoryClassifier,
    PipelineClassifier,
)

_WITHOUT_TEXT = (C45Classifier, C45RulesClassifier, MemoryClassifier)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "fit-analyzer", _fit_analyzer)
    parser.add_argument(
        "corpus",
        metavar="CORPUS",
        nargs="+",
        help="folders or files of Schema-Guided Dialogue, or Switchboard's 'discourse', or both",
    )
    parser.add_argument("--save", metavar="FILE.json", required=True, help="where to write it")
    parser.add_argument("--grammar", metavar="FILE", help="default: learn a parser from the corpus")
    parser.add_argument(
        "--segmenter",
        metavar="LEARNER",
        help="the learner that finds units without punctuation (default: sentences are the units)",
    )
    purpose = "what domain actions are learned from (default: both)"
    add_choice(parser, "--features", ["words", "parse", "both"], purpose)
    purpose = "keep a domain action even if it does not license the unit's arguments"
    parser.add_argument("--no-licensing", dest="licensing", action="store_false", help=purpose)
    add_learners(parser, default="network")

    parser = add_command(commands, "analyze", _analyze)
    parser.add_argument("model", metavar="ANALYZER", help="a file that fit-analyzer wrote")
    _add_utterances(parser)

    parser = add_command(commands, "parse", _parse)
    parser.add_argument("grammar", metavar="GRAMMAR", help="a text file of phrase rules")
    _add_utterances(parser)


def _add_utterances(parser: Parser) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        type=input_path,
        nargs="?",
        default=STANDARD_INPUT,
        help="text with one utterance on each line (default: standard input)",
    )
    parser.add_argument("--encoding", metavar="NAME", default="utf-8-sig", help="default: UTF-8")
    add_output(parser)


def _fit_analyzer(arguments: Arguments) -> None:
    """Train a dialogue analyzer, and save it.

    --learner learns the speech act, and then the concepts. A learner's flags apply to it and to
    the segmenter.
    """
    saved = Path(os.path.realpath(arguments.save))
    folders = (Path(os.path.realpath(path)) for path in arguments.corpus)
    if is_dialogue_file(saved) and any(folder in saved.parents for folder in folders):
        raise SettingError(f"{arguments.save}: a file of this name is part of the corpus.")
    name, *others = dict.fromkeys(arguments.learner or ["network"])
    if others:
        raise SettingError(f"fit-analyzer takes one learner, not {name} and {others[0]}.")
    names = [name] if arguments.segmenter is None else [name, arguments.segmenter]
    learners = chosen_learners(Namespace(**{**vars(arguments), "learner": names}))
    part = learners[name]
    if isinstance(part, _WITHOUT_TEXT):
        part = PipelineClassifier(steps=[BestWords()], final=part)
    analyzer = DialogueAnalyzer(
        None if arguments.grammar is None else PhraseGrammar.read(arguments.grammar),
        learners.get(arguments.segmenter),
        learner=ChainedClassifier(first=part, second=part),
        **given(arguments, "features", "licensing", "random_state"),
    )
    analyzer.fit(arguments.corpus).save(arguments.save)


def _analyze(arguments: Arguments) -> None:
    """Find the units of utterances, with their speech acts, concepts and arguments.

    Writes a line of JSON for each unit, in which start and end count characters within the line.
    """
    _write_lines(arguments, DialogueAnalyzer.load(arguments.model).analyze)


def _parse(arguments: Arguments) -> None:
    """Find the phrases of utterances with a grammar.

    Writes a line of JSON for each phrase, in which start and end count characters within the line.
    """
    _write_lines(arguments, PhraseGrammar.read(arguments.grammar).parse)


def _write_lines(arguments: Arguments, find: Callable[[str], Sequence[Any]]) -> None:
    with output(arguments) as file, reading(arguments.file, arguments.encoding) as lines:
        for number, line in enumerate(lines, 1):
            for found in find(line.removesuffix("\n")):
                print(json.dumps({"line": number, **asdict(found)}, ensure_ascii=False), file=file)
            file.flush()  # so that another program can talk to this one through a pipe
