"""C4.5 written the slow and obvious way, one node and one case at a time: the engine's oracle."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from math import inf, log2, sqrt

import numpy as np

TOLERANCE = 1e-9
EPSILON = 0.001


def at_least(a, b):
    return a >= b - TOLERANCE


def above(a, b):
    return a > b + TOLERANCE


def first_best(items, key):
    highest = max(map(key, items))
    return next(item for item in items if at_least(key(item), highest))


def bits(counts):
    return sum(count * log2(sum(counts) / count) for count in counts if count > 0)


def added(*count_lists):
    return [sum(column) for column in zip(*count_lists, strict=True)]


@dataclass
class Test:
    feature: str
    threshold: float | None = None
    groups: list | None = None
    is_grouped: bool = False

    @property
    def n_branches(self):
        return 2 if self.groups is None else len(self.groups)

    def branch(self, record):
        value = record[self.feature]
        if value is None:
            return None
        if self.groups is None:
            return int(value > self.threshold)
        return next((place for place, group in enumerate(self.groups) if value in group), None)


@dataclass
class Node:
    counts: list
    label: int
    test: Test | None = None
    children: list = field(default_factory=list)


class SlowC45:
    def __init__(
        self,
        data,
        confidence=0.25,
        min_cases=2,
        grouping=False,
        criterion="gain_ratio",
        prune=True,
        max_depth=None,
    ):
        self.confidence, self.least, self.grouping = confidence, min_cases, grouping
        self.uses_ratio = criterion == "gain_ratio"
        self.classes = data.classes
        self.features = [
            f for f in data.schema.features if f.kind == "numeric" or len(f.values) > 1
        ]
        weights = [1.0] * len(data) if data.weights is None else data.weights.tolist()
        labels = [self.classes.index(label) for label in data.labels]
        self.cases = list(zip(data.records(), labels, weights, strict=True))
        self.total = sum(weights)
        self.root, _ = self.grow(self.cases, max_depth or inf)
        if prune:
            self.root, self.estimate = self.prune(self.root, self.cases)
            self.tidy(self.root, {})
        else:
            self.estimate = self.dry_run(self.root, self.cases)

    def counts(self, cases):
        return [sum(w for _, y, w in cases if y == label) for label in range(len(self.classes))]

    def leaf(self, cases):
        counts = self.counts(cases)
        return Node(counts, first_best(range(len(counts)), counts.__getitem__))

    def distribute(self, test, cases):
        known = [[c for c in cases if test.branch(c[0]) == b] for b in range(test.n_branches)]
        unknown = [case for case in cases if test.branch(case[0]) is None]
        weights = [sum(w for _, _, w in branch) for branch in known]
        return [
            branch + [(x, y, w * weight / sum(weights)) for x, y, w in unknown]
            if above(weight, 0)
            else []
            for branch, weight in zip(known, weights, strict=True)
        ]

    def grow(self, cases, depth_left):
        node = self.leaf(cases)
        errors = sum(node.counts) - max(node.counts)
        if not above(errors, 0) or not at_least(sum(node.counts), 2 * self.least):
            return node, errors
        if not depth_left or (test := self.choose(cases)) is None:
            return node, errors
        empty = (Node([0] * len(self.classes), node.label), 0)
        grown = [
            self.grow(branch, depth_left - 1) if branch else empty
            for branch in self.distribute(test, cases)
        ]
        errors_below = sum(child_errors for _, child_errors in grown)
        if not at_least(errors_below, errors - EPSILON):
            node.test, node.children = test, [child for child, _ in grown]
        return node, errors_below

    def choose(self, cases):
        offers = []
        for feature in self.features:
            if feature.kind == "numeric":
                offer = self.numeric_offer(feature, cases)
            elif self.grouping and len(feature.values) > 2:
                offer = self.grouped_offer(feature, cases)
            else:
                offer = self.nominal_offer(feature, cases)
            if offer and above(offer[0], -EPSILON):
                offers.append((*offer, feature))
        if not self.uses_ratio:
            eligible = [offer for offer in offers if above(offer[1], 0)]
            return first_best(eligible, lambda offer: offer[0])[2] if eligible else None

        def is_many_valued(feature):
            return 10 * len(feature.values) >= 3 * self.total

        keeps_all = self.grouping or all(map(is_many_valued, self.features))
        gains = [offer[0] for offer in offers if keeps_all or not is_many_valued(offer[3])]
        if not gains:
            return None
        floor = sum(gains) / len(gains) - EPSILON
        eligible = [o for o in offers if at_least(o[0], floor) and above(o[1], EPSILON)]
        return first_best(eligible, lambda offer: offer[0] / offer[1])[2] if eligible else None

    def figures(self, cases, name, branches):
        """Return the gain and the split information of branches with these class counts."""
        known = self.counts([case for case in cases if case[0][name] is not None])
        total = sum(self.counts(cases))
        unknown = sum(w for x, _, w in cases if x[name] is None)
        gain = (bits(known) - sum(map(bits, branches))) / total
        return gain, bits([unknown, *map(sum, branches)]) / total

    def value_counts(self, feature, cases):
        return [self.counts([c for c in cases if c[0][feature.name] == v]) for v in feature.values]

    def n_large(self, branches):
        return sum(at_least(sum(branch), self.least) for branch in branches)

    def nominal_offer(self, feature, cases):
        branches = self.value_counts(feature, cases)
        if self.n_large(branches) < 2:
            return None
        test = Test(feature.name, groups=[{value} for value in feature.values])
        return *self.figures(cases, feature.name, branches), test

    def numeric_offer(self, feature, cases):
        name = feature.name
        known = [case for case in cases if case[0][name] is not None]
        weight = sum(w for _, _, w in known)
        if not at_least(weight, 2 * self.least):
            return None
        side = 0.1 * weight / len(self.classes)
        side = self.least if at_least(self.least, side) else min(side, 25)
        everywhere = Counter()
        for x, _, w in self.cases:
            if x[name] is not None:
                everywhere[x[name]] += w
        if len(everywhere) == 2 or at_least(max(everywhere.values()) / everywhere.total(), 0.95):
            side = self.least
        runs, gaps = [], {}
        for value in sorted(everywhere):
            gaps[value] = min(0.00001, abs(value) / 1000)
            if not runs or runs[-1][-1] < value - gaps[value]:
                runs.append([])
            runs[-1].append(value)
        for run in runs:
            if len(run) > 16:
                gaps |= dict.fromkeys(run, 0)
            elif at_least(sum(map(everywhere.get, run)), min(16, everywhere.total() / 10)):
                gaps |= {value: min(0.00001, abs(value) * 1e-12) for value in run}

        n_candidates, cuts = 0, []
        for a, b in pairwise(sorted({x[name] for x, _, _ in known})):
            sides = [
                self.counts([c for c in known if (c[0][name] > a) == s]) for s in (False, True)
            ]
            if a < b - gaps[b] and all(at_least(sum(counts), side) for counts in sides):
                n_candidates += 1
                if self.n_large(sides) == 2:
                    cuts.append((*self.figures(cases, name, sides), a, b))
        if not cuts:
            return None
        gain, split_info, a, b = first_best(cuts, lambda cut: cut[0])
        gain -= log2(n_candidates) / sum(self.counts(cases))
        threshold = max(value for value in everywhere if value <= (a + b) / 2 and value < b)
        return (gain, split_info, Test(name, threshold)) if above(gain, 0) else None

    def grouped_offer(self, feature, cases):
        def judge(blocks):
            branches = [counts for _, counts in blocks]
            gain, split_info = self.figures(cases, feature.name, branches)
            if sum(at_least(sum(branch), 1) for branch in branches) < 2:
                gain = -EPSILON
            if not self.uses_ratio:
                return gain, split_info, gain if above(split_info, 0) else -EPSILON
            has_merit = above(gain, 0) and above(split_info, EPSILON)
            return gain, split_info, gain / split_info if has_merit else -EPSILON

        def merged(blocks, i, j):
            blocks = list(blocks)
            blocks[i] = (blocks[i][0] | blocks[j][0], added(blocks[i][1], blocks[j][1]))
            blocks[j] = blocks[-1]
            return blocks[:-1]

        def is_pure(block, label):
            return at_least(block[1][label], sum(block[1]) - 0.1)

        by_value = zip(feature.values, self.value_counts(feature, cases), strict=True)
        every_value = [({value}, counts) for value, counts in by_value]
        current = judge(every_value)
        blocks = [block for block in every_value if above(sum(block[1]), 0.5)]
        rest = set(feature.values).difference(*(values for values, _ in blocks))

        i, n_listed = 0, len(blocks)
        while i < len(blocks):
            label = next((y for y, n in enumerate(blocks[i][1]) if at_least(n, 0.1)), 0)
            j = i + 1 if is_pure(blocks[i], label) else len(blocks)
            while j < len(blocks):
                if is_pure(blocks[j], label):
                    blocks = merged(blocks, i, j)
                else:
                    j += 1
            i += 1
        if len(blocks) < n_listed:
            current = judge(blocks)

        half = current[0] / 2
        while len(blocks) > 2:
            n_large = self.n_large([counts for _, counts in blocks])
            heaviest = first_best(range(len(blocks)), lambda at, b=blocks: sum(b[at][1]))
            must_merge = not self.uses_ratio or n_large < 2
            choice, best = None, (-EPSILON, 0, 0)
            for pair in combinations(range(len(blocks)), 2):
                if n_large < 3 and heaviest in pair:
                    continue
                figures = judge(merged(blocks, *pair))
                if (
                    at_least(figures[2], best[2])
                    or (at_least(figures[0], half) and not at_least(best[0], half))
                    or (choice is None and must_merge)
                ):
                    choice, best = pair, figures
            if not must_merge and (choice is None or not at_least(best[2], current[2] + 0.00001)):
                break
            blocks, current = merged(blocks, *choice), best

        if not above(current[2], 0) or self.n_large([counts for _, counts in blocks]) < 2:
            return None
        groups = [values for values, _ in blocks] + ([rest] if rest else [])
        return judge(blocks)[0], current[1], Test(feature.name, groups=groups, is_grouped=True)

    def extra_errors(self, n, e):
        if e < 1e-6:
            return n * (1 - self.confidence ** (1 / n))
        if e < 0.9999:
            return self.extra_errors(n, 0) + e * (self.extra_errors(n, 1) - self.extra_errors(n, 0))
        if at_least(e + 0.5, n):
            return 0.67 * (n - e)
        z = np.interp(
            self.confidence,
            [0, 0.001, 0.005, 0.01, 0.05, 0.10, 0.20, 0.40, 1],
            [4, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0],
        )
        h = e + 0.5
        return n * (h + z * z / 2 + z * sqrt(h * (1 - h / n) + z * z / 4)) / (n + z * z) - e

    def charge(self, cases):
        counts = self.counts(cases)
        errors = sum(counts) - max(counts)
        return errors + self.extra_errors(sum(counts), errors)

    def dry_run(self, node, cases):
        if node.test is None:
            return self.charge(cases)
        branches = zip(node.children, self.distribute(node.test, cases), strict=True)
        return sum(self.dry_run(child, branch) for child, branch in branches if branch)

    def prune(self, node, cases):
        leaf, as_leaf = self.leaf(cases), self.charge(cases)
        if node.test is None:
            return leaf, as_leaf
        branches = zip(node.children, self.distribute(node.test, cases), strict=True)
        pruned = [self.prune(child, branch) if branch else (child, 0) for child, branch in branches]
        children = [child for child, _ in pruned]
        as_is = sum(estimate for _, estimate in pruned)
        largest = first_best(children[::-1], lambda child: sum(child.counts))
        if_raised = self.dry_run(largest, cases)
        if at_least(min(as_is, if_raised) + 0.1, as_leaf):
            return leaf, as_leaf
        if at_least(as_is + 0.1, if_raised):
            return self.prune(largest, cases)
        return Node(leaf.counts, leaf.label, node.test, children), as_is

    def tidy(self, node, possible):
        test = node.test
        if test and test.is_grouped and test.feature in possible:
            test.groups[-1] = test.groups[-1] & possible[test.feature]
            if not test.groups[-1]:
                del test.groups[-1], node.children[-1]
        for place, child in enumerate(node.children):
            taken = {test.feature: test.groups[place]} if test.is_grouped else {}
            self.tidy(child, possible | taken)

    def distribution(self, record, node=None):
        node = node or self.root
        total = sum(node.counts)
        if node.test is None:
            return [n / total if total else y == node.label for y, n in enumerate(node.counts)]
        if (branch := node.test.branch(record)) is not None:
            return self.distribution(record, node.children[branch])
        return added(*(
            [share * sum(child.counts) / total for share in self.distribution(record, child)]
            for child in node.children
        ))  # fmt: skip

    def predict(self, record):
        shares = self.distribution(record)
        return self.classes[first_best(range(len(shares)), shares.__getitem__)]
