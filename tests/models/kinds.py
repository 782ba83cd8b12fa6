"""A small fitted model of each kind, which between them use every part of the JSON format."""

from functools import cache

import cuelearn as cl

X = {
    "token": ["now", "well", "now", "so", "ŋ", None, "well", "rare"] * 3,
    "position": [1, 1, 3, 2.5, None, 4, 1, 2] * 3,
    "words": ["Now then", "well, so", "not now", "so good", "", None, "oh well", "so"] * 3,
}
LABELS = ["cue", "cue", "plain", "plain", "plain", "other", "cue", "plain"] * 3
HAND_WRITTEN = """
if token not in {now, well} and 1 < position <= 3 then plain
if words has then and words lacks not and position in {1, 2} then cue
default other
"""
SCORECARD = """
start with cue -0.5
start with plain 0
start with other -1.25
if token in {now, well} then cue +1.5
if token != so and position > 2 then plain +2
if words has no value then other +4
"""
SECTIONS = """
for token = now
    if position > 1 then plain [plain: 5, cue: 1]
    elseif words has any of {then, so} then cue [cue: 3]
    else other [other: 1]
    unknown values: take else
for token = well
    if position has no value then other [other: 2]
    default cue [cue: 6.5]
for any other token
    always plain [plain: 9, other: 3]
smoothing: 4
"""


def data(labels=LABELS):
    return cl.Dataset.from_table(X, labels, text=["words"], sample_weight=[1, 2, 1.5] * 8)


@cache
def models():
    tree, without_text = cl.C45Classifier(grouping=True), data().select(["token", "position"])
    steps = [cl.BestWords(k=3), cl.PoolRareValues(min_cases=6)]
    pairs = data([(label, row % 4 == 0) for row, label in enumerate(LABELS)])
    fitted = {
        "tree": tree.fit(without_text).model_,
        "rules": cl.C45RulesClassifier().fit(without_text).model_,
        "unordered-rules": cl.RuleClassifier(prune=False).fit(without_text).model_,
        "memory": cl.MemoryClassifier(k=2, metric="mvdm").fit(without_text).model_,
        "bayes": cl.BayesClassifier().fit(data()).model_,
        "network": cl.NetworkClassifier(hidden=2, max_epochs=3).fit(data()).model_,
        "pipeline": cl.PipelineClassifier(steps=steps, final=tree).fit(data()).model_,
        "stacked": cl.StackedClassifier(final=tree, folds=2).fit(data()).model_,
        "chained": cl.ChainedClassifier().fit(pairs).model_,
    }
    keyed = cl.PerKeyClassifier(key="token", learner=tree, fallback=cl.BayesClassifier())
    newer = {
        "per-key": keyed.fit(without_text).model_,
        "scorecard": cl.parse_model(SCORECARD, data()).recount(data()),
        "sections": cl.parse_model(SECTIONS),
        "patched": cl.patch_model(fitted["tree"], "if token = unseen then other"),
    }
    return {**fitted, **newer, "hand-written": cl.parse_model(HAND_WRITTEN)}


RECORDS = [
    *data().records()[:8],
    {"token": "unseen", "position": 1.5, "words": ["unseen", "now"]},
    {"token": None, "position": None, "words": None},
]
