"""The parts of the benchmarks that decide what the manual says."""

import pytest

from benchmarks import report


def test_figures_keep_two_digits_and_an_absent_peer_is_named():
    assert [report.duration(seconds) for seconds in (123.4, 0.0456, 7.89e-7)] == [
        "123 s",
        "46 ms",
        "0.79 µs",
    ]
    assert (report.ratio(1, 3), report.ratio(None, 3)) == ("0.33×", "absent")


def test_tables_replace_their_own_places_only():
    page = "<!-- a -->\n| old |\n\nText\n\n<!-- b -->\n| kept |\n\n<!-- a -->\n"
    assert report.with_tables(page, "a", [[["x"], ["1"]], [["y"]]]) == (
        "<!-- a -->\n| x |\n| --- |\n| 1 |\n\nText\n\n<!-- b -->\n| kept |\n\n"
        "<!-- a -->\n| y |\n| --- |\n"
    )
    with pytest.raises(ValueError, match="needs 1 places"):
        report.with_tables(page, "a", [[["x"]]])
