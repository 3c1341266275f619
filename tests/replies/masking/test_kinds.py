"""Addresses, accounts, secrets and unlisted names, and a case's facts."""

import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.masking import SENTENCES, Sentence, read_sentences
from policylab.replies.masking.masker import Masker
from policylab.scorer.cases import Case

# What has to be masked is written «kind:text», and all else has to stay.
MARKED = """
Send order QB-50112 to «address:Flat 4, 23 Tanner Gardens, Bristol BS5 6QT» by Friday.
its «address:14 orchard way, bicester ox26 2ej», thanks
Bitte an «address:Lindenallee 27, 50968 Köln» senden.
It went to «address:310 Rue des Pins, Laval QC H7N 2B4». Delivery takes 3 days.
To «address:9 Dock Rd». You'll see it. To «address:9 Dock Road». Klarna has paid.
Leave it at «address:3 Rimu Lane», the gate code is «secret:5512#».
IBAN «bank:GB82 WEST 1234 5698 7654 32» and «bank:nl02 abna 0123 4567 89» graag
With a slip: «bank:DE89370400440532013001»
Sort code «bank:40-47-84», account «bank:70872490», for order 5512093.
Born on «birthdate:4 June 1971», ordered on 4 June 2026, a customer since 4 June 2004.
DOB «birthdate:14/02/91». «birthdate:1988-07-23» was my wife's.
My password is «secret:Fern!7731» and the PIN for order 88120467 is «secret:4471».
My password is wrong, the password link has expired, and a password needs 12 characters.
«secret:551902» is the code you sent. Use code SAVE20. Error code 40312.
Social security number «id:219 09 9999», verification code «secret:482 913»
SSN «id:219-09-9999», CPF «id:529.982.247-25», passport no. «id:X4821937»
My insta is «handle:hannah_bakes92», or «handle:$HannahB92». Follow us on Instagram.
hi «name:wojtek», my son «name:Oisín» and «name:Femi Adeyemi» will come.
Hi Team, the Emma mattress is at John Lewis in May.
Order 4471902285, part 5304-506-469, EAN 4006381333931, server 203.0.113.45, Rp 2.750.000.000
Conversation 215469873012455 is closed. See 5012345678917 on the box.
Card «card:5105105105105100» sec no «cvv:482», rtn «bank:071000013», p/word «secret:Mango77»
I used «secret:blue kettle morning» as the passphrase. «birthdate:14 March 2012» is her date of birth.
The caller, «name:Bill Green», says that my daughter «name:April» ordered it in June.
«name:Thandolwethu» and «name:Femi» are on the lease. Could you let «name:Tamsyn» know?
On 12 March 2025, «name:Tariq Oyelaran» wrote: FedEx says the Rose Gold one is in Rotterdam.
Tickets for «name:Femi», «name:Xiadani» and «name:Hope». It's «name:Ruaridh»'s account.
i went from «secret:teacup4» to «secret:Teacup55» and the password fails on my iphone15
I changed my password from «secret:pineapple» to «secret:coconut». The PIN was «secret:4471», now «secret:9902».
it's for «name:priya» and «name:tadhg». The booking is under «name:baker», and the claim is under review.
first name «name:rose», last name «name:swan», but the last name field is missing. MR «name:A J PATEL».
first_name=«name:will»&qty=2&pax=«name:OKAFOR/CHIDI», flying LHR/JFK, in BLACK/ROSE
«name:Chase» is my husband. Coffee is my friend. I left the keys with «name:Oluwaseun» and flew to Ljubljana.
See «handle:https://www.facebook.com/lena.brandt.5». The brand was born in 2004, and I was born in «birthdate:1988».
Thermostat was replaced. Autopay was turned off. My daughter may have paid with Clearpay.
"""


@pytest.mark.parametrize("marked", MARKED.strip().split("\n"))
def test_each_detail_is_masked_as_its_kind_and_nothing_else_changes(marked):
    details = r"«(\w+):(.*?)»"
    assert Masker().text(re.sub(details, r"\2", marked)) == re.sub(details, r"[\1]", marked)


def test_no_more_of_the_development_sentences_go_wrong_than_are_known_to():
    mistakes = [each.mistakes() for each in read_sentences(SENTENCES)]
    assert len(mistakes) > 900
    assert sum(bool(leaked) for leaked, _, _ in mistakes) <= 12
    assert sum(bool(lost) for _, lost, _ in mistakes) <= 5


def test_the_benchmark_counts_a_leak_and_a_loss():
    sentence = Sentence("Ring 212-555-0163 about the lamp.", hide=["lamp"], keep=["0163"])
    assert sentence.mistakes()[:2] == (["lamp"], ["0163"])


@pytest.mark.parametrize(
    ("written", "masked"),
    [
        ("BramVelde.png", "[name].png"),
        ("Bram_Velde_receipt.pdf", "[name]_receipt.pdf"),
        ("scanbramvelde2.jpg", "scan[name]2.jpg"),
        ("bvelde", "[name]"),
        ("the Veldes", "the [name]"),
        ("a bramble", "a bramble"),
    ],
)
def test_a_name_is_masked_when_it_is_run_together(written, masked):
    assert Masker(["Bram Velde"]).text(f"I have {written}, yes") == f"I have {masked}, yes"


@pytest.mark.parametrize("country", ["DE", "FR", "GB", "NL", "ES", "IT", "PL", "NO"])
def test_nothing_is_left_of_a_planted_iban(country):
    random = Random(country)
    length = {"DE": 22, "FR": 27, "GB": 22, "NL": 18, "ES": 24, "IT": 27, "PL": 28, "NO": 15}[
        country
    ]
    for _ in range(20):
        account = "".join(random.choices("0123456789", k=length - 4))
        check = 98 - int(account + "".join(str(int(letter, 36)) for letter in country) + "00") % 97
        groups = re.findall("..?.?.?", f"{country}{check:02}{account}")
        written = random.choice((str.lower, str.upper))(random.choice(("", " ", "-")).join(groups))
        assert Masker().text(f"Pay {written} today") == "Pay [bank] today"


def test_personal_facts_are_masked_wherever_they_stand_and_the_others_stay():
    personal = {"customer": "Rose Lane", "shipping_address": "Tŷ Gwyn", "dateOfBirth": "2015-06-12"}
    personal |= {"phone": 5550163, "email": "rl@example.org"}
    others = {"amount": 54, "days": 31, "order_id": "4471902285", "customer_tier": "gold"}
    others |= {"item": "rose lamp", "has_email": True, "ip_address": "10.1.2.3"}
    case = Case("return", personal | others, "Rose here, from Tŷ Gwyn, for 2015-06-12.")
    masked = Masker.for_case(case).case(case)
    kinds = ["[name]", "[address]", "[birthdate]", "[phone]", "[email]"]
    assert masked.facts == dict(zip(personal, kinds, strict=True)) | others
    assert masked.message == "[name] here, from [address], for [birthdate]."


def test_a_kept_handle_stays_in_a_link():
    masker = Masker(keep=["@larkfield"])
    assert masker.text("x.com/larkfield or x.com/tquill") == "x.com/larkfield or [handle]"


def test_the_teams_own_address_can_be_kept():
    masker = Masker(keep=["40 Dock Road"])
    assert (
        masker.text("To 40 Dock Road, Hull, from 41 Dock Road.")
        == "To 40 Dock Road, Hull, from [address]."
    )


@given(
    st.lists(st.sampled_from(["we promise", "020 7946 0123", "a@example.com", "so"]), min_size=1)
)
def test_a_quote_of_the_masked_text_leads_back_to_its_own_words(pieces):
    masked = Masker().masked(text := ", ".join(pieces))
    quotes = re.finditer("[^, ][^,]*", masked.text)
    assert [text[slice(*masked.to_original(quote.span()))] for quote in quotes] == pieces


WORDS = [
    *(
        "password",
        "pin",
        "is",
        "Hi",
        "Mr",
        "name is",
        "address:",
        "12",
        "4471",
        "Mill",
        "Lane",
        "Ana",
    ),
    *(
        "GB29",
        "born",
        "1.2.1990",
        "ship to",
        "İ",
        "ß",
        "é",
        "王",
        "先生",
        "A",
        ".",
        ",",
        "\n",
        "'",
        '"',
        "-",
    ),
]


@given(st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(["", " ", " "])), max_size=12))
def test_any_mix_of_cues_gives_details_in_order(words):
    text = "".join(map("".join, words))
    details = Masker.for_case(Case(None, {}), text).masked(text).details
    edges = [0, *(edge for start, end, _ in details for edge in (start, end)), len(text)]
    assert edges == sorted(edges) and all(start < end for start, end, _ in details)
