"""The fixed parts of an exported Python module."""

HEAD = '''\
"""{what}, exported by cuelearn.

Call predict(record) or predict_proba(record) with a dict of feature values; None is unknown.
"""
'''

LEAF = '''
class Leaf:
    """A class to predict, and the training cases of each class that came here."""

    def __init__(self, label, counts=()):
        counts = dict(counts)
        self.label, self.cases = label, sum(counts.values())
        counts[label] = max(counts.values(), default=0) or 1  # the label is always a best class
        total = sum(counts.values())
        self.shares = {name: count / total for name, count in counts.items()}
'''

RULES = '''
def predict(record):
    """Return the class of the deciding rule."""
    return decide(record).label


def predict_proba(record):
    """Return a dict with the probability of each class."""
    shares = decide(record).shares
    return {label: shares.get(label, 0.0) for label in CLASSES}
'''

TREE = '''
def predict(record):
    """Return a most probable class; of several, the first in CLASSES."""
    reached = leaves(record)
    if len(reached) == 1:
        return reached[0][0].label
    shares = blend(reached)
    best = max(shares.values())
    return next(label for label in CLASSES if shares[label] >= best - {tolerance})


def predict_proba(record):
    """Return a dict with the probability of each class."""
    return blend(leaves(record))


def leaves(record):
    """Return the leaves that a record reaches, each with its part of the record.

    It takes the first branch whose condition holds. If none does, because the value is unknown or
    unseen, it takes them all in proportion to their training cases.
    """
    reached, pending = [], [(TREE, 1.0)]
    while pending:
        node, weight = pending.pop()
        if isinstance(node, Leaf):
            reached.append((node, weight))
            continue
        x = node.read(record, node.feature)
        for condition, child in node.branches:
            if condition(x):
                pending.append((child, weight))
                break
        else:
            total = sum(child.cases for _, child in node.branches)
            for _, child in reversed(node.branches):
                share = child.cases / total if total else 1 / len(node.branches)
                if share > 0:
                    pending.append((child, weight * share))
    return reached


def blend(reached):
    shares = dict.fromkeys(CLASSES, 0.0)
    for leaf, weight in reached:
        for label, share in leaf.shares.items():
            shares[label] += weight * share
    return shares


class Test:
    """A feature, how to read it, and a condition and a subtree for each branch."""

    def __init__(self, feature, read, branches, cases=0):
        self.feature, self.read, self.branches, self.cases = feature, read, branches, cases
'''

UNKNOWN = '''
class Unknown:
    """A missing or unseen value. It fails every condition, and also its opposite."""

    def fail(self, other):
        return False

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __contains__ = fail
    __hash__ = object.__hash__


UNKNOWN = Unknown()


def is_missing(cell):
    if type(cell).__name__ in ("NoneType", "NAType", "NaTType", "MaskedConstant"):
        return True
    return not hasattr(cell, "__len__") and cell != cell
'''

# Each is written only if the model uses it.
FUNCTIONS = {
    "number": """
def number(record, feature):
    cell = record[feature]
    if is_missing(cell):
        return UNKNOWN
    if isinstance(cell, (str, bytes)) or abs(float(cell)) == float("inf"):
        raise ValueError(f"{feature!r} is numeric, but {cell!r} is not a finite number.")
    return float(cell)
""",
    "value": """
def value(record, feature):
    cell = record[feature]
    if is_missing(cell) or (feature in VALUES and cell not in VALUES[feature]):
        return UNKNOWN
    return cell
""",
    "words": '''
def words(record, feature):
    """Tokens are kept as given. A string is lower-cased and cut at spaces and punctuation."""
    cell = record[feature]
    if isinstance(cell, str):
        return "".join(f" {c} " if c in PUNCTUATION else c for c in cell.lower()).split()
    return UNKNOWN if is_missing(cell) else list(cell)
''',
    "not in": """
def none_of(x, values):
    return x is not UNKNOWN and x not in values
""",
    "lacks": """
def lacks(tokens, word):
    return tokens is not UNKNOWN and word not in tokens
""",
}
