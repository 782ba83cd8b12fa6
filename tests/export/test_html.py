"""The page of a model, and its display in Jupyter."""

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
        expected = ["else" if n.is_else else str(n.condition) for n in model.nodes() if n.depth]
    else:
        expected = [conditions_text(rule.conditions) or "always" for rule in model.rules]
    for html in (to_html(model), model._repr_html_()):
        assert Page(html).texts.get("code", []) == expected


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
    assert chain(2500)._repr_html_() is None
