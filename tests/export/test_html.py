"""The page of a model, and its display in Jupyter."""

import re
from html.parser import HTMLParser

from hypothesis import given

import cuelearn as cl
from cuelearn.export import to_html
from cuelearn.models import conditions_text
from tests.export.composites import SMALL
from tests.models.strategies import chain, models

TAGS = {
    "html", "head", "meta", "title", "style", "body", "h1", "div", "p", "span", "i", "b", "bdi",
    "code", "details", "summary", "table", "tr", "th", "td",
}  # fmt: skip
ATTRIBUTES = {
    "lang", "charset", "name", "content", "http-equiv", "class", "style", "title", "role", "open"
}  # fmt: skip


class Page(HTMLParser):
    """Checks that HTML is balanced, loads nothing and runs nothing, and collects its texts."""

    def __init__(self, html):
        super().__init__()
        self.path, self.texts, self.depth, self.n_shown = [], {}, 0, 0
        self.feed(html)
        assert not self.path

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        assert tag in TAGS and set(attributes) <= ATTRIBUTES
        if tag != "meta":
            self.path.append((tag, tag != "details" or "open" in attributes))
        self.depth = max(self.depth, len(self.path))
        if attributes.get("class") == "cl-row":
            around = self.path[: -2 if tag == "summary" else None]
            self.n_shown += all(is_open for _, is_open in around)

    def handle_endtag(self, tag):
        assert self.path.pop()[0] == tag

    def handle_data(self, text):
        if self.path:
            self.texts.setdefault(self.path[-1][0], []).append(text)


@given(models)
def test_every_condition_is_shown_as_text(model):
    if isinstance(model, cl.Tree):
        expected = [
            str(node.condition) for node in model.nodes() if node.depth and not node.is_else
        ]
    else:
        expected = [conditions_text(rule.conditions) or "always" for rule in model.rules]
    for html in (to_html(model), model._repr_html_()):
        shown = (text for text in Page(html).texts.get("code", []) if text != "else")
        assert [re.sub("^(else )?if ", "", text) for text in shown] == expected


def test_tests_inside_an_else_form_a_chain():
    tree = cl.parse_model("if x > 1 then a\nelseif y > 1 then b\nelse c\nunknown values: take else")
    assert Page(to_html(tree)).texts["code"] == ["if x > 1", "else if y > 1", "else"]


def test_many_leaves_without_cases_share_a_row():
    lines = ["if x = w then a [a: 2]", *(f"if x = w{n} then b []" for n in range(20))]
    page = Page(to_html(cl.parse_model("\nelse".join(lines))))
    assert page.texts["code"] == ["x = w", "; ".join(f"x = w{n}" for n in range(20))]
    assert page.n_shown == 3


def test_a_patched_and_keyed_model_shows_every_part():
    model = cl.parse_model(SMALL.replace("key", '"<script>"'))
    for html in (to_html(model), model._repr_html_()):
        assert Page(html).texts["code"] == [
            "x = 1",
            '"<script>" = k',
            'any other "<script>"',
            "x = 2",
        ]


def test_the_title_is_text():
    page = Page(to_html(cl.parse_model("always a"), title="</title><b>"))
    assert page.texts["title"] == page.texts["h1"] == ["</title><b>"]


def test_a_rule_shows_its_coverage_and_class_shares():
    html = to_html(cl.parse_model("if x > 1 then a [a: 1500, b: 500]\ndefault b []"))
    assert {"2,000", "75%"} <= set(Page(html).texts["td"])
    assert 'title="a: 1,500, b: 500"' in html and "width:25.0%" in html


def test_a_deep_tree_is_whole_but_starts_folded_and_nests_within_the_limit_of_browsers():
    page = Page(to_html(chain(600)))
    assert len(page.texts["code"]) == 1200 and page.depth < 100
    assert 10 < page.n_shown < 100


def test_jupyter_shows_a_fitted_learner_as_its_model():
    learner = cl.C45Classifier()
    assert learner._repr_html_() is None
    learner.fit({"x": [1, 2, 3, 4]}, list("aabb"))
    assert Page(learner._repr_html_()).texts["code"] == ["x <= 2", "x > 2"]
    assert cl.MemoryClassifier().fit({"x": [1, 2]}, list("ab"))._repr_html_() is None


def test_jupyter_is_not_sent_a_huge_model():
    assert chain(5000)._repr_html_() is None
