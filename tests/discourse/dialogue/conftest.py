import json
import random
from pathlib import Path

import pytest

import cuelearn as cl
from cuelearn.discourse import DialogueAnalyzer, PhraseGrammar

EXAMPLES = Path(__file__).parents[3] / "docs" / "examples"


@pytest.fixture(scope="session")
def trains():
    return json.loads((EXAMPLES / "dialogues_trains.json").read_text("utf-8"))


@pytest.fixture(scope="session")
def grammar():
    return PhraseGrammar.read(EXAMPLES / "trains.grammar")


@pytest.fixture(scope="session")
def calls(tmp_path_factory):
    """Five calls in Switchboard's format, whose turns have from one to three units."""
    units = [
        ("sd", "{C And } I leave on Monday. /"),
        ("sd", "I want to, {F uh, } go to Oslo. /"),
        ("qw^r", "How much is it? <laughter> / *[[a note]]"),
        ("b", "Uh-huh. /"),
    ]
    rng, lines = random.Random(0), []
    for _ in range(5):
        for turn in range(1, 13):
            for number, (tag, text) in enumerate(rng.sample(units, rng.randint(1, 3)), 1):
                lines.append(f"{tag} {'BA'[turn % 2]}.{turn} utt{number}: {text}")
        lines.append("")
    path = tmp_path_factory.mktemp("switchboard") / "discourse"
    path.write_text("\n".join(lines), "utf-8")
    return path


@pytest.fixture(scope="session")
def learned(trains, calls):
    """An analyzer with a learned parser and a segmenter."""
    return DialogueAnalyzer(segmenter=cl.MemoryClassifier(k=3)).fit([*trains, calls])


@pytest.fixture(scope="session")
def written(trains, grammar):
    """An analyzer with a grammar, whose units are sentences."""
    return DialogueAnalyzer(grammar, learner=cl.ChainedClassifier()).fit(trains)
