"""Record what a release offers and saves: run ``python record.py FOLDER`` with it installed."""

import argparse
import gzip
import inspect
import json
import pickle
import sys
from pathlib import Path

import cuelearn as cl
from cuelearn.cli._commands import _parser

TABLE = {
    "token": ["now", "well", "now", "so", "ŋ", None, "well", "rare"] * 3,
    "position": [1, 1, 3, 2.5, None, 4, 1, 2] * 3,
    "words": ["Now then", "well, so", "not now", "so good", "", None, "oh well", "so"] * 3,
}
LABELS = ["cue", "cue", "plain", "plain", "plain", "other", "cue", "plain"] * 3
PAIRS = [(label, row % 4 == 0) for row, label in enumerate(LABELS)]
RECORDS = [
    *({name: cells[row] for name, cells in TABLE.items()} for row in range(8)),
    {"token": "unseen", "position": 1.5, "words": "unseen now"},
]
TEXTS = [
    "if token != now then plain\ndefault cue",
    "if token = now then\n  if position <= 1 then cue\n  else plain\nelse other",
    "if token is missing then other\nif words lacks so then cue\notherwise plain",
]


def parameters(thing):
    """Return each parameter's name, kind and, where it is plain, its default."""
    try:
        listed = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return None
    plain = (str, int, float, type(None))
    return [
        [p.name, p.kind.name, repr(p.default) if isinstance(p.default, plain) else "..."]
        if p.default is not p.empty
        else [p.name, p.kind.name]
        for p in listed
    ]


def names():
    """Return every public name and member, each with its parameters if it can be called."""
    found = {}
    for space in (cl, cl.export, cl.discourse):
        for name in space.__all__:
            thing = getattr(space, name)
            found[f"{space.__name__}.{name}"] = parameters(thing)
            if inspect.isclass(thing) and not issubclass(thing, BaseException):
                fields = [field.name for field in getattr(thing, "__attrs_attrs__", ())]
                for member in sorted({*dir(thing), *fields}):
                    if not member.startswith("_"):
                        key = f"{space.__name__}.{name}.{member}"
                        found[key] = parameters(getattr(thing, member, None))
    return found


def flags(parser=None, command="cuelearn"):
    """Return every command's flags and arguments, each with its choices if it has some."""
    found = {}
    for action in (parser or _parser())._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, inner in action.choices.items():
                found |= flags(inner, f"{command} {name}")
        else:
            for flag in action.option_strings:
                found[f"{command} {flag}"] = list(action.choices or ())
    return found


def samples():
    data = cl.Dataset.from_table(TABLE, LABELS, text=["words"])
    plain, tree = data.select(["token", "position"]), cl.C45Classifier(grouping=True)
    knowledge = cl.Knowledge(keep="if token = so then plain")
    steps = [cl.BestWords(k=3), cl.PoolRareValues(min_cases=6)]
    fitted = {
        "tree": cl.C45Classifier().fit(plain),
        "rules": cl.RuleClassifier(prune=False, knowledge=knowledge).fit(data),
        "ripper": cl.RuleClassifier(conflict="first").fit(plain),
        "c45rules": cl.C45RulesClassifier().fit(plain),
        "majority": cl.MajorityClassifier().fit(data),
        "memory": cl.MemoryClassifier(k=2, metric="mvdm").fit(plain),
        "bayes": cl.BayesClassifier().fit(data),
        "network": cl.NetworkClassifier(hidden=2, max_epochs=3).fit(data),
        "pipeline": cl.PipelineClassifier(steps=steps, final=tree).fit(data),
        "stacked": cl.StackedClassifier(final=tree, folds=2).fit(data),
        "chained": cl.ChainedClassifier().fit(cl.Dataset.from_table(TABLE, PAIRS, text=["words"])),
        "subsets": cl.SubsetSearchClassifier(learner=tree, folds=2).fit(plain),
        "forward": cl.ForwardSearchClassifier(learner=tree, folds=2).fit(plain),
    }
    return {**fitted, "hand-written": cl.parse_model(TEXTS[0])}


def answers(model):
    return [repr(model.predict(RECORDS).tolist()), model.predict_proba(RECORDS).round(9).tolist()]


def main(folder):
    made = samples()
    printed = [str(made[name].model_) for name in ("tree", "rules", "ripper", "c45rules")]
    recorded = {
        "names": names(),
        "flags": flags(),
        "pickles": {name: answers(sample) for name, sample in made.items()},
        "texts": {text: answers(cl.parse_model(text)) for text in [*TEXTS, *printed]},
    }
    others = {
        "data": cl.Dataset.from_table(TABLE, LABELS, text=["words"]),
        "frequencies": cl.discourse.RelativeFrequencies(
            passages=[cl.discourse.Passage([cl.discourse.Token("and")])]
        ),
    }
    pickles = {name: pickle.dumps(sample, 4) for name, sample in {**made, **others}.items()}
    folder.mkdir(exist_ok=True)
    (folder / "pickles.gz").write_bytes(gzip.compress(pickle.dumps(pickles, 4), mtime=0))
    for part, entries in recorded.items():
        lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(entries[key])}" for key in entries)
        (folder / f"{part}.json").write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
