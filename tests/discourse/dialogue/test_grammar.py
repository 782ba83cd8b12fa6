import pickle
import random
import re

import pytest

import cuelearn as cl
from cuelearn.discourse import Phrase, PhraseGrammar


def found(rules, text):
    return [(phrase.name, phrase.text) for phrase in PhraseGrammar(rules).parse(text)]


def test_the_four_kinds_of_rule(grammar):
    assert grammar.parse("Hi, uh, to NEW  York is fully booked") == [
        Phrase("GREETING", 0, 2, "Hi", "act"),
        Phrase("destination", 8, 20, "to NEW  York", "argument"),
        Phrase("unavailable", 24, 36, "fully booked", "pseudo"),
    ]
    assert grammar.parse("Oslo") == grammar.parse("") == []  # a shared rule is only a part


@pytest.mark.parametrize(
    ("body", "text", "expected"),
    [
        ("<digits> a.m.", "at 8:45 a.m. or 9", "8:45 a.m."),
        ("named <word>", "named, then named Ann", "named Ann"),
        ('"+" <digits> "#"', "dial + 47 #", "+ 47 #"),
        ('"""" hi', 'say "hi', '"hi'),
        ("seattle [,] wa  # the state | or not", "Seattle, WA or not", "Seattle, WA"),
        ("i'd café", "I’d cafe\u0301", "I’d cafe\u0301"),
        ("\n | a\n\n # note\n | b (\n c |\n d\n )", "b d", "b d"),
        ("a [and <x>]", "a and a and a and", "a and a and a"),
    ],
)
def test_notation(body, text, expected):
    assert found(f"argument x: {body}", text)[0] == ("x", expected)


def test_a_rule_of_ones_own_replaces_a_built_in_one():
    assert found("argument n: <digits>\nshared digits: one", "1 one") == [("n", "one")]


def test_inner_phrases_follow_the_outer_one():
    rules = "act intro: i am <name> from <city>\nargument name: ann\nargument city: cork"
    assert [name for name, _ in found(rules, "I am Ann from Cork")] == ["intro", "name", "city"]


def test_most_words_win_then_fewest_phrases_then_the_first_rule():
    assert found("pseudo a: x y\npseudo b: x\npseudo c: y z", "x y z") == [("b", "x"), ("c", "y z")]
    assert found("pseudo b: x | y\npseudo a: x y", "x y") == [("a", "x y")]
    assert found("pseudo b: x\npseudo a: x", "x") == [("b", "x")]


def random_body(rng, rules, depth=0):
    """Return a rule's text, and a regular expression for the same words."""
    parts = []
    for _ in range(rng.randint(1, 3)):
        if depth < 2 and rng.random() < 0.3:
            (a, one), (b, other) = (random_body(rng, rules, depth + 1) for _ in range(2))
            optional = rng.random() < 0.5
            text = f"[{a} | {b}]" if optional else f"({a} | {b})"
            pattern = f"(?:{one}|{other}){'?' * optional}"
        elif rules and rng.random() < 0.2:
            name = rng.choice(list(rules))
            text, pattern = f"<{name}>", rules[name]
        else:
            text = pattern = rng.choice("abc")
        sign = rng.choice(["", "", "", "+", "*"]) if depth or len(text) < 8 else ""
        parts.append((text + sign, f"(?:{pattern}){sign}"))
    return " ".join(text for text, _ in parts), "".join(pattern for _, pattern in parts)


def test_agrees_with_regular_expressions_and_trying_every_cover():
    rng, n_parsed = random.Random(0), 0
    for _ in range(150):
        patterns, lines = {}, []
        for name in "pq":
            body, patterns[name] = random_body(rng, dict(patterns))
            lines.append(f"argument {name}: {body}")
        if any(re.fullmatch(pattern, "") for pattern in patterns.values()):
            with pytest.raises(cl.ModelError, match="no words at all"):
                PhraseGrammar("\n".join(lines))
            continue
        letters, either = "".join(rng.choices("abc", k=7)), "|".join(patterns.values())
        best = [(0, 0)]  # letters skipped and phrases used, for each prefix
        for stop in range(1, 8):
            fits = [best[n] for n in range(stop) if re.fullmatch(either, letters[n:stop])]
            best.append(min([(best[-1][0] + 1, best[-1][1]), *((s, n + 1) for s, n in fits)]))
        outer, reach = [], 0
        for phrase in PhraseGrammar("\n".join(lines)).parse(" ".join(letters)):
            assert re.fullmatch(patterns[phrase.name], phrase.text.replace(" ", ""))
            outer += [phrase] * (phrase.start >= reach)
            reach = max(reach, phrase.end)
        assert (7 - sum(len(phrase.text.split()) for phrase in outer), len(outer)) == best[-1]
        n_parsed += bool(outer)
    assert n_parsed > 50


def test_a_phrase_has_at_most_forty_tokens():
    for body in ("a+", "((a+)+)+", "<y>\nshared y: a [<y>] [<y>]"):
        lengths = [len(text.split()) for _, text in found(f"argument x: {body}", "a " * 90)]
        assert lengths == [40, 40, 10]


@pytest.mark.parametrize(
    ("rules", "line"),
    [
        ("argument x: {40}", 1),
        ("argument x: b\n | {40}", 2),
        ("argument x: (b\n | {20}) {20}", 2),
        ("argument x: {39} [a]", 1),
        ("argument x: b\n | <y> <word> {19}\nshared y: {20}", 2),
        ("argument x: b | <y>\nshared y: {40}", 2),
    ],
)
def test_an_alternative_that_is_too_long_to_match_is_refused(rules, line):
    def spelled(extra):
        head, _, last = rules.rpartition("{")
        text = head + "a " * extra + "{" + last
        return re.sub(r"{(\d+)}", lambda count: "a " * int(count[1]), text)

    assert [len(text.split()) for _, text in found(spelled(0), "a " * 40)] == [40]
    with pytest.raises(cl.ModelError, match="needs at least 41 tokens") as refusal:
        PhraseGrammar(spelled(1))
    assert refusal.value.line == line


def test_long_chains_of_rules_and_long_lists_need_no_recursion():
    chain = "\n".join(f"shared r{n}: <r{n + 1}>" for n in range(2000))
    words = " | ".join(f"w{n}" for n in range(3000))
    grammar = PhraseGrammar(f"argument x: <r0>\n{chain}\nshared r2000: {words}")
    assert [phrase.text for phrase in pickle.loads(pickle.dumps(grammar)).parse("a w77")] == ["w77"]


@pytest.mark.parametrize(
    ("rules", "line", "cause"),
    [
        ("argument b: <cty>\nshared city: x", 2, "no rule 'cty'. Did you mean 'city'"),
        ("argument b: x\n | <nothing>", 3, "no rule 'nothing'"),
        ("argumnet b: x", 2, "Did you mean 'argument'"),
        ("city: x", 2, "expected a rule such as"),
        ("y z", 2, "begin the line with '|'"),
        ("pseudo a: y", 2, "already a rule, on line 1"),
        ("pseudo b:", 2, "alternative is empty"),
        ("pseudo b: x | | y", 2, "alternative is empty"),
        ("pseudo b: (x\n | y", 2, "not closed"),
        ("pseudo b: [x)", 2, "not closed"),
        ("pseudo b: x)", 2, "closes no bracket"),
        ("pseudo b: please?", 2, "square brackets"),
        ("pseudo b: x++", 2, "cannot stand here"),
        ("pseudo b: < a >", 2, "without spaces"),
        ('pseudo b: "x', 2, "Close the quotation"),
        ("pseudo b: [x] y*", 2, "no words at all"),
        ("pseudo b: x <b>", 2, "'b' never ends"),
        ("pseudo z: <b>\npseudo b: x <c>\nshared c: y <b>", 3, "'b' never ends"),
        ("pseudo b: <b> x | x", 2, "can begin with itself"),
        ("pseudo b: x | [y] <c>\nshared c: <b> z", 2, "can begin with itself"),
        ("pseudo b: " + "(" * 5000, 2, "at most 20 deep"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_grammar_is_refused_with_its_line(rules, line, cause):
    with pytest.raises(cl.ModelError, match=re.escape(cause)) as caught:
        PhraseGrammar(f"argument a: x\n{rules}")
    assert caught.value.line == line and f"line {line}:" in str(caught.value)


@pytest.mark.parametrize("rules", ["", "# nothing", "shared a: x", None, b"argument a: x"])
def test_what_is_no_grammar(rules):
    with pytest.raises(cl.CuelearnError, match=r"can find nothing|as a string"):
        PhraseGrammar(rules)


def test_a_file_as_windows_saves_it(tmp_path, grammar):
    path = tmp_path / "rules.txt"
    path.write_bytes(grammar.text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert PhraseGrammar.read(path) == grammar
    path.write_text("\nargument a: <b>")
    with pytest.raises(cl.ModelError, match=r"rules\.txt") as caught:
        PhraseGrammar.read(path)
    assert (caught.value.file, caught.value.line) == (str(path), 2)


def test_fuzzed_grammars_parse_or_are_refused(grammar):
    rng, n_read = random.Random(0), 0
    pieces = [*'|()[]<>+*?"#:\n \0\ufeff\u2029\ud800é', "<city>", "<date>", "<word>", "act x:"]
    for _ in range(500):
        text = grammar.text
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(text))
            text = text[:start] + rng.choice(pieces) + text[start + rng.choice([0, 0, 1, 9]) :]
        try:
            fuzzed = PhraseGrammar(text)
        except cl.CuelearnError as error:
            assert 1 <= error.line <= text.count("\n") + 1
        else:
            said = "hi, from Cork to Oslo\n\non the 4th of May for 9 euros"
            assert all(said[each.start : each.end] == each.text for each in fuzzed.parse(said))
            n_read += 1
    assert 50 < n_read < 450


def test_a_time_of_day_does_not_start_a_rule():
    assert found("argument time: noon |\n  at 8:45", "at 8:45") == [("time", "at 8:45")]


def test_a_word_cannot_run_into_a_comment():
    with pytest.raises(cl.ModelError, match="line 2: a # starts a comment"):
        PhraseGrammar("# Languages\nargument language: C# | java")
    assert found('argument language: "C#" # sharp', "c or c#") == [("language", "c#")]


def test_capitals_match_where_they_lose_a_letter():
    assert len(found("argument place: straße | aydın", "STRASSE Straße AYDIN Aydın")) == 4
