import re
from html.parser import HTMLParser

from hypothesis import given
from hypothesis import strategies as st

from policylab.reports.markup import el
from policylab.reports.reply import marked, verdict
from policylab.scorer.share import interval
from policylab.web.view.lesson.curves import Curves
from tests.helpers import GOOD_APPROVAL, RETURN


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.attributes = [], "", {}
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= attrs

    def handle_data(self, data):
        self.text += data


@given(st.text("<>&\"'/ abscript=;#"))
def test_text_stays_text_in_content_and_in_attributes(text):
    parsed = Parsed(el("p", text, title=text))
    assert (parsed.tags, parsed.text, parsed.attributes) == (["p"], text, {"title": text})


def test_failures_are_marked_and_numbered_in_the_reply(larkfield):
    html = marked(larkfield.score("😀 <b>I promise</b> it. I have refunded $9.", RETURN))
    assert "😀 &lt;b&gt;<mark>I promise</mark><sup>1</sup>&lt;/b&gt;" in html
    assert "<u>I have refunded </u><mark><u>$9</u></mark><sup>3</sup>" in html


def test_a_failed_check_is_a_sentence_and_one_that_is_off_is_left_out_of_the_sum(larkfield):
    score = larkfield.score(GOOD_APPROVAL + " I promise.", RETURN | {"days_since_delivery": 40})
    text = Parsed(verdict(larkfield, score)).text
    assert (
        "I promise breaks the rule Promise nothing that we do not control, and that costs 3 points."
        in text
    )
    assert "exp(−9 ÷ 4) = 0.11" in text
    text = Parsed(verdict(larkfield, score, {"refund-decision"})).text
    assert "exp(−3 ÷ 4) = 0.47" in text
    assert "not counted" in text
    assert "exp" not in verdict(larkfield, larkfield.score(GOOD_APPROVAL, RETURN))


def test_a_curve_averages_the_last_ten_steps_and_has_a_stroke_of_its_own():
    curves, columns = Curves(20, {}), {"reward": [0] * 14, "compliant": [0] * 12 + [1] * 2}
    curves.main(columns)
    html = curves.main({name: [*column, 1] for name, column in columns.items()})
    assert re.search(
        'points="75.0,70.0 70.0,80.0 [^"]+" id="line-compliant" class="compliant"', html
    )
    assert 'id="line-reward" class="earned"' in html


def test_a_fluent_bases_score_is_inside_its_chart():
    assert 'points="100,23.75"' in Curves(1, {}).panels({"base_score": [-0.19]}).replace(
        "100.0", "100"
    )


def test_the_names_of_runs_that_stopped_together_do_not_overprint():
    earlier = {f"Run {n}": {"compliant": [0.9] * 10} for n in range(4)}
    tops = sorted(map(float, re.findall(r"top:([\d.]+)%", Curves(20, earlier).main({}))))
    assert [round(top - tops[0], 1) for top in tops] == [0, 12.5, 25, 37.5]


def test_the_axis_grows_to_hold_a_base_score_that_falls_far():
    curves = Curves(1, {})
    curves.panels({"base_score": []})
    html = curves.panels({"base_score": [-1.54]})
    assert ("−1.6" in html, 'points="100.0,96.25"' in html) == (True, True)  # 1.54 / 1.6


def test_each_earlier_runs_name_has_its_value_and_a_stroke_to_its_own_line():
    earlier = {f"Run {n}": {"compliant": [0.9 + n / 50]} for n in range(1, 5)}
    html = Curves(1, earlier).main({})
    names = re.findall(r'top:([\d.]+)%">Run \d: (\d+)%', html)
    strokes = re.findall(r'points="0.0,([\d.]+) 100.0,([\d.]+)" class="leader"', html)
    assert [value for _, value in names] == ["92", "94", "96", "98"]
    for (top, value), (start, end) in zip(names, strokes, strict=True):
        assert (100 - float(start), float(end)) == (int(value), float(top))


def test_the_interval_is_wilsons():
    low, high = interval(81, 263)  # The worked example in Newcombe (1998).
    assert (round(low, 4), round(high, 4)) == (0.2553, 0.3662)
