import gzip
import io
import json
import re
import shutil
import subprocess
import wave
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, strategies as st

import cuelearn as cl
from cuelearn.discourse import to_ssml

ALWAYS = cl.parse_model("default discourse")
NEVER = cl.parse_model("default sentential")
LONG = "we ran along the river for most of the day"
SIGNS = ["so", "Now", " ", ",", "<", "&amp;", "]]>", "[[", "-->", "\x00", "\ud800", "\uffff", "\r"]

needs_espeak = pytest.mark.skipif(
    not shutil.which("espeak-ng"), reason="espeak-ng is not installed"
)


def sketch(text):
    """Return the body, with a lowered word in braces and a pause as its length."""
    body = to_ssml(text, ALWAYS).partition(">")[2].removesuffix("</speak>")
    body = body.replace('<prosody pitch="low">', "{").replace("</prosody>", "}")
    return re.sub(r'<break time="(\d+)ms"/>', r"(\1)", body)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        ("Now, we left", "{Now},(250) we left"),
        ("Now we left", "{Now} we left"),
        ("It works well, he said", "It works {well}, he said"),
        ("He came and went", "He came {and} went"),
        ("It rained so we left", "It rained {so} we left"),
        (f"{LONG} and {LONG}", f"{LONG} (200){{and}} {LONG}"),
        (f"{LONG}, and {LONG}", f"{LONG}, {{and}} {LONG}"),
        (f"{LONG} but it ended. {LONG}", f"{LONG} {{but}} it ended. {LONG}"),
        (f"{LONG} and {LONG[3:]}", f"{LONG} {{and}} {LONG[3:]}"),
        ("It rained. But we left", "It rained. {But} we left"),
        ("Okay. We left", "{Okay}. We left"),
        ("Title\n\nWell\n\nText", "Title\n\n{Well}\n\nText"),
    ],
)
def test_discourse_uses_are_lowered_and_set_off(text, expected):
    assert sketch(text) == expected


def test_sentential_uses_are_left_alone():
    assert len(ElementTree.fromstring(to_ssml("Now, so what", NEVER))) == 0


@given(st.lists(st.sampled_from(SIGNS) | st.integers(0, 0x10FFFF).map(chr)).map("".join))
def test_any_text_gives_well_formed_ssml_that_holds_just_that_text(text):
    root = ElementTree.fromstring(to_ssml(text, ALWAYS).encode())
    assert root.tag == "{http://www.w3.org/2001/10/synthesis}speak"
    assert {element.tag.partition("}")[2] for element in root} <= {"prosody", "break"}
    allowed = re.sub("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]", " ", text)
    assert "".join(root.itertext()) == re.sub("\r\n?", "\n", allowed)


def espeak(ssml, *options):
    command = ["espeak-ng", "-m", *options]
    return subprocess.run(command, input=ssml.encode(), capture_output=True, check=True).stdout


def spoken(ssml):
    """Return the samples from the first sound to the last, and their rate."""
    with wave.open(io.BytesIO(espeak(ssml, "--stdout"))) as sound:
        samples = np.frombuffer(sound.readframes(10**7), "<i2").astype(float)
        return np.trim_zeros(samples), sound.getframerate()


def longest_pause(ssml):
    samples, rate = spoken(ssml)
    return np.diff(np.flatnonzero(abs(samples) > 100)).max() / rate


def pitch(ssml):
    samples, rate = spoken(ssml)
    lags = np.arange(rate // 160, rate // 60)
    return rate / lags[np.argmax([samples[lag:] @ samples[:-lag] for lag in lags])]


def phonemes(ssml):
    return re.sub(r"[\s_:'!|,]", "", espeak(ssml, "-q", "-x").decode())


@needs_espeak
@pytest.mark.parametrize("text", ["Now, we are running", f"{LONG} and {LONG}"])
def test_espeak_pauses_at_a_discourse_use(text):
    assert longest_pause(to_ssml(text, ALWAYS)) > longest_pause(to_ssml(text, NEVER)) + 0.08


@needs_espeak
@pytest.mark.parametrize("text", ["We ran. Well. We won", "Well, we won"])
def test_espeak_loses_none_of_its_own_pause(text):
    assert longest_pause(to_ssml(text, ALWAYS)) > longest_pause(to_ssml(text, NEVER)) - 0.02


@needs_espeak
def test_espeak_lowers_a_discourse_use():
    assert pitch(to_ssml("Now", ALWAYS)) < 0.97 * pitch(to_ssml("Now", NEVER))


@needs_espeak
def test_espeak_speaks_the_text_and_none_of_the_markup():
    assert phonemes(to_ssml("Now, we won", ALWAYS)) == phonemes("Now, we won")
    assert phonemes("audio") in phonemes(to_ssml("<audio/>"))
    assert phonemes("cheese") in phonemes(to_ssml("[[cheese]]"))
    assert phonemes("cheese") not in phonemes("[[cheese]]")


@pytest.mark.slow
def test_readers_mostly_pause_where_a_pause_is_added(shared):
    saved = json.loads(
        gzip.decompress((shared / "data/language-more/phrase-breaks.json.gz").read_bytes())
    )
    columns = saved["columns"]
    words = [
        word + ("" if mark == "0" else mark) + ("\n\n" if to_end == 0 else "")
        for word, mark, to_end in zip(
            columns["word"], columns["punc"], columns["to_end"], strict=True
        )
    ]
    marked = sketch(" ".join(words)).split()
    pairs = zip(marked[1:], saved["labels"][:-1], strict=True)
    labels = [label for following, label in pairs if following.startswith("(200)")]
    assert len(labels) > 20 and labels.count("break") > len(labels) / 2
