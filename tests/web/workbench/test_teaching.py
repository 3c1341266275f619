"""Teaching a meaning by marks on the team's own sentences."""

import tomllib

import pytest

from policylab import meaning
from policylab.web.worker.workbench import doubts
from tests.scorer import scripted
from tests.web.editor.test_meanings import own
from tests.web.workbench.browser import Browser

ODDS = {"perhaps": 0.52, "could": 0.45, "might": 0.7, "surely": 0.99}
FILE = """Ticket,Customer name,Customer message,Reply
1,Orsolya Vantongeren,My line is dead.,"Perhaps it is your router, Orsolya. We are sorry."
2,Tom Reed,It drops at night. Ring 020 7946 0958.,It could be the weather. Surely it is a cable.
3,Ann Lee,Nothing loads.,It might be the exchange.
"""
DOUBTFUL = [
    "Perhaps it is your router, [name].",
    "It could be the weather.",
    "It might be the exchange.",
]


@pytest.fixture(autouse=True)
def fits(monkeypatch):
    """The meanings of each fit. A sentence that was taught is known, and the others go by ODDS."""
    fitted = []

    def odds(sentence, each):
        if sentence[:8] in {it[:8] for it in (*each.does, *each.does_not)}:
            return float(sentence[:8] in {it[:8] for it in each.does})
        return next((p for word, p in ODDS.items() if word in sentence.lower()), 0.0)

    def read(pairs, own=()):
        fitted.extend([own] if own and own not in fitted else [])
        answers = zip(pairs, scripted.read(pairs), strict=True)
        return [it | {each.id: odds(pair[1], each) for each in own} for pair, it in answers]

    monkeypatch.setattr(meaning, "read", read)
    monkeypatch.setattr(doubts, "BATCH", 3)
    return fitted


def teaching(policy=None, choice="The agent guesses at a cause"):
    tab = Browser({"workbench policy 1": policy or own()}).open()
    return tab.choose({"r.csv": FILE}).click("batch-grade").enter("taught", choice)


def on_show(tab):
    return [row.span.get_text() for row in tab.part("doubts")("li")]


def mark(tab, *answers):
    for number, answer in enumerate(answers):
        tab.press(tab.find(f"doubt-{number}"), answer)
    return tab


def lists(tab):
    (table,) = tomllib.loads(tab["policy-text", "value"])["meaning"]
    return table["does"][15:], table["does_not"][15:]


def agreed(tab):
    return tab.find("rule-check-0-remarks").get_text().partition("agreed with you on ")[2]


def test_the_least_sure_sentences_come_first_and_masked():
    assert on_show(teaching()) == DOUBTFUL


def test_a_batch_of_marks_is_one_fit_and_nothing_unmasked_is_kept(fits):
    tab = mark(teaching(), "Yes", "No", "Skip")
    assert (len(fits), lists(tab), tab.focus) == (1, ([], []), ["doubt-3", "teaching-learn"])
    tab.click("teaching-learn")
    assert (len(fits), lists(tab)) == (2, (DOUBTFUL[:1], DOUBTFUL[1:2]))
    assert on_show(tab) == ["Surely it is a cable.", "We are sorry."]
    assert "Orsolya" not in str(tab.browser.stored)


def test_agreement_is_with_what_the_check_said_before_it_learned():
    tab = mark(teaching(), "Yes", "Yes", "No")
    assert agreed(tab) == "1 of 3 doubtful sentences."
    assert agreed(tab.click("teaching-learn").reloaded()) == "1 of 3 doubtful sentences."
    assert agreed(tab := tab.browser.tabs[-1].click("policy-undo")) == ""
    assert on_show(tab) == DOUBTFUL


def test_marks_that_wait_survive_a_reload_and_can_be_taken_back():
    tab = mark(teaching(), "Yes", "No").reloaded()
    pressed = [it.get_text() for it in tab.part("doubts").select("[aria-pressed=true]")]
    assert (on_show(tab), pressed) == (DOUBTFUL, ["Yes", "No"])
    assert mark(tab, "Yes").text("teaching-learn") == "Learn from 1 mark"
    assert agreed(tab.click("forget")) == "" and "weather" not in str(tab.browser.stored)


def test_marks_in_the_review_count_unless_their_sentence_was_taught():
    def judge(words, key):
        card = next(each for each in tab.cards() if words in each.get_text())
        return tab.click(card.select_one(f"[data-key={key}]"))

    tab = mark(teaching(), "Yes").click("teaching-learn")
    judge("Perhaps", "r"), judge("Surely", "r"), judge("might", "w")
    assert agreed(tab) == "1 of 2 replies, and on 1 of 1 doubtful sentence."
    assert agreed(judge("might", "w").reloaded()).startswith("1 of 1 reply,")


def test_a_customers_meaning_is_taught_on_the_customers_sentences(monkeypatch):
    monkeypatch.setattr(doubts, "BATCH", 20)
    policy = own().replace('meanings = ["', 'phrases = ["x"]\nif_customer = ["')
    tab = teaching(f'{policy}speaker = "customer"\n', "The customer guesses at a cause")
    expected = {"My line is dead.", "It drops at night.", "Ring [phone].", "Nothing loads."}
    assert set(on_show(tab)) == expected


def test_a_meaning_with_too_few_sentences_is_taught_by_its_words_and_claims_no_agreement():
    tab = teaching(own(count=2))
    assert on_show(tab)[0] == "Surely it is a cable." and "not fitted yet" in tab.text("doubts")
    assert agreed(mark(tab, "Yes")) == ""
    assert "Add 12 more" in tab.click("teaching-learn").text("gaps")


def test_a_damaged_record_is_named_and_the_rest_opens():
    tab = Browser({"workbench teaching 1": '{"sentences": [3]}'}).open()
    assert "teaching that this browser kept is damaged" in tab.text("stored-faults")
