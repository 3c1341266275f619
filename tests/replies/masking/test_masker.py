import re
from collections import Counter
from contextlib import suppress
from ipaddress import ip_address
from random import Random

import phonenumbers
import pytest
from hypothesis import given
from hypothesis import strategies as st
from phonenumbers import PhoneNumberFormat, PhoneNumberType

from policylab.replies.masking.masker import Masker
from policylab.replies.masking.notes import masking_notes

# In these, what has to be masked is written «kind:text», and all else has to stay.
MASKED = """
We keep a spare line just in case: «phone:07700 900461»
Anything else about the order? «phone:+1 212 555 0148»
That closes the case.\\n\\n«phone:020 7946 0321»
I will ring about your order («phone:212-555-0163») at noon.
Ring me about the order: «phone:2125550163»
Your order: «phone:07700900461»
Quote the order number: «phone:(212) 555-0163»
Refund the order. «card:4012888888881881» was the card.
The Visa used for that order is «card:4012888888881881»
Mob.«phone:07700 900461», fax #«phone:2125550163», «name:Jo»-«phone:07700 900462»
Card no.«card:5105105105105100» or Amex-«card:371449635398431» or card #«card:6011111111111117»
«phone:212-555-0163»/«phone:212-555-0164»,«phone:212-555-0165»;«phone:2125550166»/«phone:2125550167»
Day and night:\\n«phone:020 7946 0321»\\n«phone:07700 900461»\\n«address:12 Mill Lane»
Either of «phone:212 555 0163» «phone:212 555 0164» «phone:+44 7700 900461» «phone:020 7946 0321»
Ticket 77120 «phone:212 555 0163»
Order 4471 «phone:07700 900461»
Order 558812349 «phone:2125550163»
Tracking 771234567890 «phone:212-555-0163»
Use card 3 «card:4012 8888 8888 1881» next time.
Order 1048 «card:5105 1051 0510 5100»
«card:4012 8888 8888 1881» «phone:212 555 0163»
«phone:212/555-0163», «phone:030 / 23125 042», «phone:212  555  0163», «phone:212\\u202f555\\u202f0163»
«card:4012  8888  8888  1881», «card:4012\\u20098888\\u20098888\\u20091881», «card:4012/8888/8888/1881»
«card:4012 8888\\r\\n8888 1881» and «phone:020 7946\\n0321» were wrapped.
«phone:２１２－５５５－０１６３», «phone:٠٧٧٠٠ ٩٠٠٤٦١», «phone:212\\u200b555\\u200b0163», «phone:212–555–0163»
«phone:2 1 2 5 5 5 0 1 6 3», «card:4 0 1 2 8 8 8 8 8 8 8 8 1 8 8 1»
«phone:(+44) 20 7946 0321», «phone:+44 (0)20 7946 0321», «phone:0044 20 7946 0321», «phone:1-800-555-0163»
«phone:01.99.00.12.10» or «phone:01 99 00 12 34» or «phone:555-0163»
Call «phone:81234567». My number is «phone:712 345».
https://shop.example/stop?to=«email:kim.lo%40example.org»&tel=«phone:%2B12125550163» https://wa.me/«phone:447700900461»
«email:kim%2540example.org», «email:kim&#64;example.org», «email:kim＠example.org», «email:kim\\_lo@example.org»
'«email:d’arcy+shop@mail.example.co.uk»', <«email:zoë@bücher.example»>, «email:2125550163@example.org».
«email:kim (at) example (dot) org», «email:kim[at]example.org», «email:kim @ example.org», «email:kim dot lo at example dot org»
«card:4012888888881881», expires «expiry:03/2029», security code is «cvv:4821»
«card:4012 8888 8888 1881» «expiry:03/29» «cvv:482»
«card:4012888888881881»|«expiry:03|29»|«cvv:482»
«card:4012 8888 8888 1881» «cvv:731» «expiry:03/29»
Expiry date: «expiry:March 2029»\\nCVC: «cvv:482»\\nNumber: «card:4012888888881881»
The three digits on the back are «cvv:482».
My card is «card:4012888888881882», or «card:4012 8888 8888 1882» with a slip.
«handle:@kim_lo» thanks! We told «handle:@kim.lo99» too.
Ring «phone:212 555 0163» 7 days a week, or «phone:020 7946 0321» 24/7.
Ring «phone:07700 900461» 8am-6pm, «phone:0491 570 006» 9:30 to 17:00, or «phone:01 99 00 12 34» 24 hours a day.
«phone:+1 212 555 0163» 12 people answer. «phone:212 555 0163» 365 days a year.
On 2026-03-03 «phone:212 555 0163» rang, and on 3 March 2026 «phone:020 7946 0321» 2 times.
«card:4012,8888,8888,1881», «phone:212, 555, 0163» or «phone:212 | 555 | 0163»
Write to «email:kim.lo at gmail.com» or «email:kim99 @hotmail.co.uk».
«address:Portland, OR 97205-4410», or «address:Oregon 97205-4410»
Tel. «phone:91.234.56.63». The server is 84.112.56.63
«phone:+687 20.12.74»
That is $25 «phone:212 555 0163» $30
"""
KEPT = """
Tracking number: 9205 5000 0000 0000 0000 17, or just 9405511899223197428490
The tracking number for your parcel is 7712 3456 7890
Tracking: 1234 0678 9012 3456 7890
1Z 999 AA1 01 2345 6784, 1Z999AA10123456784, RR123456785GB and RR 1234 5678 5GB
I joined orders 558812349, 558812350 and 558812351.
The order no. was 558812349 and its invoice is 2026-004417.
Your FedEx number is 7712 3456 7890, PO 4500012345, return label 123456789012, S/N 123456789012
Codes 4471, 5582, 1093, 8821 and 250,000,000
Order number:\\n558812349
Your order (558812349) has left. Order 482-193-775 has not.
When you call, quote order 5588123490 or RMA 558812349 or RMA-558812349 or #558812349.
Order 112-0345678-9012345, SO-2026-001234, ISBN 978-0-306-40615-7, order_id: 558812349
From 250-1500 dollars, 125-1750 mm, 1500-2000, 10000-25000, 2019-2024, 0900-1700
We have 6 8 10 12 14 16, 38 40 42 44, 100 200 300 and sizes 28 30 34 46 60.
It is 120 x 200 x 300 cm and costs $1,200,000.00, 1234567.89 or 1 200 000 €.
https://shop.example/p/558812349 and shop.example/help?topic=5588123490&x=1
03/04/2026 12:30:45, 2026-03-04 10:15, 4.3.2026-9.3.2026, 20260304
550e8400-e29b-41d4-a716-446655440000
The card ending 1881 is refunded in 3-5 days. Your voucher expires 12/27.
2 @ 4.50, see you @5pm or @ noon, and look at example.com
"""


def mask(text, found=None, names=(), keep=()):
    masker = Masker(names, keep)
    masker.found = Counter() if found is None else found
    return masker.text(text)


def masked_spans(text, names=(), keep=()):
    return Masker(names, keep).masked(text).details


def lines(listing):
    escapes = {"n": "\n", "r": "\r"}
    return [
        re.sub(r"\\(?:u(\w{4})|([nr]))", lambda m: escapes.get(m[2]) or chr(int(m[1], 16)), line)
        for line in listing.strip().split("\n")
    ]


def check(marked, **options):
    found, details = Counter(), r"(?s)«(\w+):(.*?)»"
    masked = mask(re.sub(details, r"\2", marked), found, **options)
    assert masked == re.sub(details, r"[\1]", marked)
    assert found == Counter(re.findall(details, marked))


@pytest.mark.parametrize("marked", lines(MASKED) + lines(KEPT))
def test_details_are_masked_and_their_neighbours_stay(marked):
    check(marked)


@pytest.mark.parametrize(
    ("names", "marked"),
    [
        (
            ["Ana Ruiz"],
            "Hi «name:Ana», «name:Ana Ruiz»'s banana is with Ms «name:RUIZ». ok «name:ana»",
        ),
        (["Ruiz, Ana M."], "«name:Ana M. Ruiz» and «name:Ruiz»’s size M"),
        (["José Núñez"], "«name:Jose», «name:Jose\u0301» and «name:NÚÑEZ»"),
        (["Mary-Jo O’Neil"], "«name:Mary-Jo O'Neil», or «name:Mary», at 5 o'clock"),
        (
            ["Will Long"],
            "Hi «name:Will», it will not take long. Will you wait? I told «name:Will».",
        ),
        (
            ["Will Long"],
            "hi «name:will» we will. Thanks, «name:will»! Thanks, will do. «name:will long»",
        ),
        (["May Best"], "Dear «name:May», it may come on 3 May or in May. May I ask? Best wishes"),
        (["May Best"], "«name:May», that was «name:May»'s. «name:May» asked for it."),
        (["Don van Dyke"], "Don't wait for the van, «name:Don». Mr «name:van Dyke» is in."),
        (["Kim Lo <garden.flat@example.org>"], "«name:Kim», your garden example is flat."),
        (["ana.ruiz@example.org", "@lo_99"], "Hi «name:Ana», are you «name:lo_99»?"),
        (["王芳"], "你好«name:王芳»女士"),
        (["Customer", "10482", "", "-", "(.*"], "Customer care has order 10482 - (.*"),
        (["Ana Ruiz"], "«email:ana.ruiz@example.org» and «handle:@ana»"),
        ([], "Hi «name:Ana»"),
    ],
)
def test_a_customers_name_is_masked_but_not_the_word_that_it_is_too(names, marked):
    check(marked, names=names)


@pytest.mark.parametrize(
    ("keep", "marked"),
    [
        ("212-555-0100", "(212) 555 0100, +1 212 555 0100, «phone:415-555-0100», «phone:555-0100»"),
        ("+44 20 7946 0000", "020 7946 0000, +44 (0)20 7946 0000, «phone:020 7946 0001»"),
        ("Help@shop.example", "help@shop.example, «email:self-help@shop.example»"),
        ("@shop.example", "jo@shop.example, «email:jo@myshop.example»"),
        ("@shop", "@Shop, «handle:@shopper»"),
        ("Sam", "Hi «name:Sam Lo», this is Sam."),
        ("", "«phone:212-555-0100» «email:jo@shop.example»"),
    ],
)
def test_what_is_kept_stays_however_it_is_written(keep, marked):
    check(marked, keep=[keep], names=["Sam Lo"])


def test_the_notes_show_glimpses_and_nothing_of_a_security_code():
    found = Counter()
    text = "Kim, kim%40example.org, @kim_lo, 212-555-0163, 4012888888881881 03/29 482"
    mask(text, found, ["Kim"])
    *notes, limits = masking_notes(found)
    assert notes == [
        "Masked as [name] (1): K….",
        "Masked as [email] (1): k…@example.org.",
        "Masked as [handle] (1): @k….",
        "Masked as [phone] (1): …0163.",
        "Masked as [card] (1): …1881.",
        "Masked as [expiry] (1).",
        "Masked as [cvv] (1).",
    ]
    assert "Masking can miss" in limits


BEFORE = (
    *("", "Thanks. ", "Tel.", "It is ", "About your order. ", "Sam\n", "(", "Order 77120, ", "**"),
    *("That was on 3/4/2026 ", "Your order? ", "just in case: ", "It cost $12.50 ", "Good – "),
)
AFTER = ("", ".", ", thanks", " 24 hours a day", " 9am to 5pm", "\n\n2 things", ") or", "/", "’s")
GAPS = (" ", "-", ".", "\u00a0", "\u202f", "  ", "‑", " - ")


def a_phone(random):
    """Some country's example with its last digits drawn afresh, as the library would write it."""
    while True:
        region = random.choice(sorted(phonenumbers.SUPPORTED_REGIONS))
        type_ = random.choice((PhoneNumberType.MOBILE, PhoneNumberType.FIXED_LINE))
        if number := phonenumbers.example_number_for_type(region, type_):
            number.national_number += random.randrange(10_000) - number.national_number % 10_000
            if phonenumbers.is_valid_number(number):
                break
    layouts = PhoneNumberFormat.E164, PhoneNumberFormat.INTERNATIONAL, PhoneNumberFormat.NATIONAL
    written = phonenumbers.format_number(number, random.choice(layouts))
    if (
        written[0] != "+" and sum(map(str.isdigit, written)) < 9
    ):  # docs/reference/masking.md has this limit.
        written = phonenumbers.format_number(number, PhoneNumberFormat.INTERNATIONAL)
    regrouped = re.sub("[ -]", random.choice(GAPS), written)
    with suppress(ValueError):  # With no word such as "phone" before it, an IP address stays.
        regrouped = ip_address(regrouped) and written
    return random.choice((written, regrouped, re.sub(r"[^+\d]", "", written)))


def a_card(random):
    start, lengths = random.choice(
        [(start, (4, 4, 4, 4)) for start in ("4", "51", "55", "2221", "6011", "3528", "62")]
        + [("34", (4, 6, 5)), ("37", (4, 6, 5)), ("36", (4, 6, 4)), ("62", (4, 4, 4, 4, 3))]
    )
    body = start + "".join(random.choices("0123456789", k=sum(lengths) - len(start) - 1))
    total = sum(sum(divmod(int(d) * (2 - i % 2), 10)) for i, d in enumerate(reversed(body)))
    digits = iter(body + str(-total % 10))
    groups = ["".join(next(digits) for _ in range(length)) for length in lengths]
    return random.choice(("", "", "/", "\n", *GAPS)).join(groups)


def an_address(random):
    words = random.sample(
        ["kim", "o'neil", "Zoë", "x", "99", "lo_lo", "ИВАН"], random.randint(1, 3)
    )
    domain = random.choice(("example.org", "mail.example.co.uk", "a-1.example", "163.example"))
    return random.choice(".+-_").join(words) + random.choice(("@", "@", "%40", " [at] ")) + domain


def leaks(random, *makers):
    """The planted details of which a letter or a digit is left."""
    text, planted = random.choice(BEFORE), []
    for make in makers:
        text += random.choice((", ", " or ", "\n", "; ", " / ")) * bool(planted)
        planted.append((len(text), detail := make(random)))
        text += detail
    text += random.choice(AFTER)
    hidden = {at for start, end, _ in masked_spans(text) for at in range(start, end)}
    return [
        (detail, text, mask(text))
        for start, detail in planted
        if any(c.isalnum() and at not in hidden for at, c in enumerate(detail, start))
    ]


@pytest.mark.parametrize("count", [600, pytest.param(20_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("make", [a_phone, a_card, an_address])
def test_nothing_is_left_of_a_planted_detail(make, count):
    random = Random(0)
    assert [leak for _ in range(count) for leak in leaks(random, make)] == []


@pytest.mark.parametrize("count", [600, pytest.param(20_000, marks=pytest.mark.slow)])
def test_nothing_is_left_of_details_that_stand_together(count):
    random = Random(0)
    makers = (random.choices((a_phone, a_phone, a_card, an_address), k=3) for _ in range(count))
    assert [leak for each in makers for leak in leaks(random, *each)] == []


def test_planted_references_stay():
    random = Random(0)
    for _ in range(600):
        label = random.choice(("Order ", "order #", "RMA ", "Tracking: ", "Your order number was "))
        shape = random.choice(("1######", "1########", "###########", "###-#######-#######"))
        text = label + re.sub("#", lambda _: random.choice("0123456789"), shape) + ", thanks."
        assert mask(text) == text


PIECES = [
    *"0123456789 -./()+@\n%é\u200b\u0301٣²",
    "%40",
    "4012888888881881",
    "call ",
    "Ana",
    "a.bc",
]


TEXTS = st.lists(st.sampled_from([*PIECES, *"İß王\ud800\r&\\'"]), max_size=40).map("".join)


@given(TEXTS, TEXTS)
def test_the_spans_of_any_text_are_in_order_and_are_what_is_replaced(text, name):
    found = Counter()
    spans = masked_spans(text, [name, "Ana"], [name])
    edges = [0, *(edge for start, end, _ in spans for edge in (start, end)), len(text)]
    assert edges == sorted(edges) and all(start < end for start, end, _ in spans)
    masked = mask(text, found, [name, "Ana"], [name])
    for start, end, kind in reversed(spans):
        text = f"{text[:start]}[{kind}]{text[end:]}"
    assert masked == text and masking_notes(found)
