"""Record what a release saves: run ``python record.py FOLDER`` with it installed."""

import gzip
import json
import pickle
import sys
import tempfile
from pathlib import Path

import cuelearn as cl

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
WORDS = ["one", "mix", "Lace", "été", ""]
TEXTS = [
    "if token != now then plain\ndefault cue",
    "if token = now then\n  if position <= 1 then cue\n  else plain\nelse other",
    "if token is missing then other\nif words lacks so then cue\notherwise plain",
]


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
    if hasattr(cl, "TreeClassifier"):
        fitted |= second_samples(data, plain)
    if hasattr(cl, "ScorecardClassifier"):
        fitted |= third_samples()
    return {**fitted, "hand-written": cl.parse_model(TEXTS[0])}


def second_samples(data, plain):
    from sklearn.naive_bayes import BernoulliNB

    small = cl.TreeClassifier(class_weight={"cue": 2}).fit(data)
    keyed = cl.PerKeyClassifier(key="token", fallback=cl.RuleClassifier()).fit(data)
    negated = cl.parse_model("if token != now then plain\ndefault cue", plain).recount(plain)
    return {
        "small tree": small,
        "keyed": keyed,
        "patched": cl.patch_model(keyed, "if token = unseen then other"),
        "patched by hand": cl.patch_model(cl.parse_model(TEXTS[1]), "if words has so then cue"),
        "negated": negated,
        "rival": cl.ForwardSearchClassifier(learner=BernoulliNB(), folds=2).fit(plain),
    }


def third_samples():
    data = cl.Dataset.from_table(TABLE, LABELS, text=["words"])
    card = cl.ScorecardClassifier().fit(data, sample_weight=[5] * len(data))
    return {"scorecard": card, "patched card": cl.patch_model(card, "if token = unseen then other")}


def sequence_models():
    lexicon = (Path(__file__).parents[2] / "docs/examples/lexicon.txt").read_text("utf-8")
    entries = [line.split() for line in lexicon.splitlines()]
    words, phones = [entry[0] for entry in entries], [entry[1:] for entry in entries]
    speller = cl.SequenceClassifier(align=True).fit(words, phones)
    return {"speller": speller, "with a word": cl.patch_model(speller, {"one": ["ow", "n"]})}


def answers(model):
    return [repr(model.predict(RECORDS).tolist()), model.predict_proba(RECORDS).round(9).tolist()]


def trained_analyzers():
    examples, analyzer = Path(__file__).parents[2] / "docs/examples", cl.discourse.DialogueAnalyzer
    grammar = cl.discourse.PhraseGrammar.read(examples / "trains.grammar")
    learner = cl.ChainedClassifier(first=cl.BayesClassifier(), second=cl.BayesClassifier())
    kinds = {
        "analyzer": analyzer(learner=learner, segmenter=cl.C45Classifier()),
        "with a grammar": analyzer(grammar, learner=learner),
    }
    corpus = [examples / "dialogues_trains.json", examples / "calls.txt"]
    return {name: kind.fit(corpus) for name, kind in kinds.items()}


def analysis(analyzer):
    units = analyzer.analyze("Hi, I want to go to Oslo. How much is it?")
    return [[unit.text, unit.speech_act, list(unit.concepts)] for unit in units]


def saved_file(model):
    with tempfile.TemporaryDirectory() as folder:
        cl.save_model(model, Path(folder, "model.json"))
        return Path(folder, "model.json").read_text(encoding="utf-8")


def main(folder):
    made, data = samples(), cl.Dataset.from_table(TABLE, LABELS, text=["words"])
    models = {name: getattr(sample, "model_", sample) for name, sample in made.items()}
    texts = [*TEXTS, *(model.to_text() for model in models.values() if hasattr(model, "to_text"))]
    analyzers = trained_analyzers() if "keyed" in made else {}
    spellers = sequence_models() if "scorecard" in made else {}
    recorded = {
        "sequences": {name: speller.predict(WORDS) for name, speller in spellers.items()},
        "pickles": {name: answers(sample) for name, sample in made.items()},
        "analyzers": {name: analysis(analyzer) for name, analyzer in analyzers.items()},
        "texts": {text: answers(cl.parse_model(text)) for text in texts},
        "texts-with-data": {
            text: answers(cl.parse_model(text, data)) for text in texts if "missing" not in text
        },
    }
    others = {
        "data": data,
        "frequencies": cl.discourse.RelativeFrequencies(
            passages=[cl.discourse.Passage([cl.discourse.Token("and")])]
        ),
    }
    pickles = {name: pickle.dumps(each, 4) for name, each in (made | others | analyzers).items()}
    files = {name: saved_file(model) for name, model in models.items() if name != "rival"}
    for name, speller in spellers.items():
        model = getattr(speller, "model_", speller)
        pickles[name] = pickle.dumps(speller, 4)
        files |= {name: saved_file(model), f"{name} as text": model.to_text()}
    folder.mkdir(exist_ok=True)
    (folder / "pickles.gz").write_bytes(gzip.compress(pickle.dumps(pickles, 4), mtime=0))
    (folder / "files.gz").write_bytes(gzip.compress(json.dumps(files).encode(), mtime=0))
    for part, entries in recorded.items():
        lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(entries[key])}" for key in entries)
        (folder / f"{part}.json").write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
