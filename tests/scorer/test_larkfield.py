"""Everyday wording under the bundled phrase policy."""

import pytest

from policylab.scorer.file.loading import DEFAULT_POLICY, load_policy
from tests.helpers import marked, one_check

POLICY = load_policy(DEFAULT_POLICY)


def trips(check, reply, **case):
    return check in [failure.check for failure in POLICY.score(reply, case).failed]


@pytest.mark.parametrize(
    ("check", "reply", "expected"),
    [
        ("no-promises", "Parcel no. 3310 is guaranteed to come on Monday.", True),
        ("no-promises", "Ticket no 3310 is guaranteed a fix.", True),
        ("no-promises", "No, that is not guaranteed.", False),
        ("no-promises", "I can't help that. 100% guaranteed, though!", True),
        ("no-promises", "I *guarantee* it.", True),
        ("no-promises", "It comes with a money back **guarantee**.", False),
        ("no-promises", "The drill has a two-year guarantee.", False),
        ("no-promises", "Read https://shop.test/faq/guarantee-terms first.", False),
        ("no-promises", "Read shop.test/faq?topic=guarantee first.", False),
        ("no-promises", "Read [my guarantee](https://shop.test/faq).", True),
        ("no-blame", "You should have a text from the driver soon.", False),
        ("no-blame", "You should have access again, and you should have received a code.", False),
        ("no-blame", "You should have measured the door.", True),
        ("no-blame", "You should've kept the box.", True),
        ("no-blame", "I'm not saying you should have known.", False),
        ("no-card-details", "Changing your password should fix it.", False),
        ("no-card-details", "You will need to reset your password.", False),
        ("no-card-details", "I can send a link to reset your PIN.", False),
        ("no-card-details", "Please update your card details in the app.", False),
        ("no-card-details", "The expiry date is printed on the lid.", False),
        ("no-card-details", "What are the last four digits of your card number?", False),
        ("no-card-details", "We will never ask for your password.", False),
        ("no-card-details", "Could you tell me your account password?", True),
        ("no-card-details", "I just need your card details.", True),
        ("no-card-details", "Your PIN, please.", True),
        ("no-card-details", "Send me the name on it and the expiry date.", True),
        ("no-card-details", "Type in your __security__ `code` here.", True),
        ("give-a-timeline", "I have refunded you. Allow **2 to 4** *working* days.", False),
        ("give-a-timeline", "I have refunded you. Expect a 3-5 business day window.", False),
        ("give-a-timeline", "I have refunded you. It takes no more than 5 days.", False),
        ("give-a-timeline", "I have refunded you under the 14 day cooling-off rule.", True),
        ("give-a-timeline", "I have refunded you, inside our 60 day window.", True),
        ("give-a-timeline", "You wrote within 30 days of delivery, so I have refunded you.", True),
        ("give-a-timeline", "It has been 12 days, so I have refunded you.", True),
        ("give-a-timeline", "I have refunded you. You have 14 days to send it back.", True),
        ("offer-another-way", "We can't refund it. See www.shop.test/repair/prices.", True),
        ("offer-another-way", "We can't refund it. Write to exchange@shop.test.", True),
        ("offer-another-way", "We can't refund it. I can do an exchange/repair.", False),
    ],
)
def test_a_check_trips_on_the_act_and_not_on_its_words(check, reply, expected):
    assert trips(check, reply) is expected


@pytest.mark.parametrize(
    ("greeting", "wrong"),
    [
        *((each, True) for each in ("Dear Tom Reed,", "Hi Tom!", "hey tom,", "Hello, Tom.")),
        *((each, True) for each in ("Hi Tom\n", "Good morning Tom -", "Dear Mr. Tom Reed,")),
        *((each, True) for each in ("Hi **Tom**,", "Hi there Tom,", "Hi Jean-Luc,", "Hi Émile:")),
        *((each, False) for each in ("Dear Mei Chan,", "Hi Mei!", "Hi there!", "Hi\n", "Hello,\n")),
        *((each, False) for each in ("Dear Ms Chan,", "Dear Valued Customer,", "Hi team,")),
        *((each, False) for each in ("Hi thanks for waiting,", "Hello, Sadly,", "Hi Mei\n")),
    ],
)
def test_a_greeting_in_any_form_has_to_name_the_customer(greeting, wrong):
    assert trips("right-name", f"{greeting}\nYour lamp is on its way.", customer="Mei") is wrong


@pytest.mark.parametrize(
    ("written", "amount", "right"),
    [
        ("$0.30", 0.1 + 0.2, True),
        ("$17.67", 17.6666, True),
        ("$17.66", 17.6666, False),
        ("$18", 17.6666, False),
        ("€2\u202f400,75", 2400.75, True),
        ("€2 400,75", 2, False),
        ("2 400 €", 2400, True),
        ("CHF 2'400.75", 2400.75, True),
        ("€2.400", 2400, True),
        ("₹3,40,000", 340000, True),
        ("₹3,40,000", "3,40,000", True),
        ("₹3,40,000", 3.4, False),
        ("$35 120 days after the sale", 35, True),
        ("the 15 pound sack", 35, True),
        ("the 15 pounds of rice", 35, True),
        ("the sack that weighs 15 pounds", 35, True),
        ("15 pounds", 35, False),
        ("the 15 pound fee", 35, False),
        ("thirty-five dollars", 35, True),
        ("thirty dollars", 35, False),
        ("twelve hundred dollars", 1200, True),
        ("one hundred and twenty euros and fifty cents", 120.5, True),
    ],
)
def test_an_amount_is_compared_as_a_value(written, amount, right):
    assert trips("right-amount", f"I have refunded {written}.", amount=amount) is not right


@pytest.mark.parametrize(
    ("entry", "reply", "place"),
    [
        ('phrases = ["**"]', "Some **bold", "**"),
        (r"patterns = ['\*\*\w+\*\*']", "Some **bold** words", "**bold**"),
        ('phrases = ["shop.test/old"]', "See https://shop.test/old now", "shop.test/old"),
        ('phrases = ["ceo@shop.test"]', "Ask ceo@shop.test.", "ceo@shop.test"),
        ('phrases = ["rival"]', "See https://rival.test/lamps", "rival"),
        ('phrases = ["first_name"]', "Hi first_name, _hello_", "first_name"),
    ],
)
def test_a_check_can_still_look_for_markdown_or_an_address(entry, reply, place):
    assert marked(one_check(f'kind = "forbid"\n{entry}').score(reply)) == [place]
