import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer
from tokenizers.models import WordPiece
from tokenizers.normalizers import BertNormalizer
from tokenizers.pre_tokenizers import BertPreTokenizer

from policylab.meaning.files import FOLDER, VOCABULARY
from policylab.meaning.passages import BATCH, WINDOW, Passage, batches_of, leans_on, passages_of
from policylab.meaning.tokens import Vocabulary
from policylab.meaning.training.examples import SENTENCES, read_examples


@pytest.fixture(scope="module")
def vocabulary():
    return Vocabulary((FOLDER / VOCABULARY).read_text(encoding="utf-8").split())


def test_english_gets_the_word_pieces_of_berts_own_tokenizer(vocabulary):
    ids = {piece: index for index, piece in enumerate(vocabulary.pieces)}
    bert = Tokenizer(WordPiece(ids, unk_token="[UNK]"))
    bert.normalizer, bert.pre_tokenizer = BertNormalizer(), BertPreTokenizer()
    texts = [example.sentence for example in read_examples(SENTENCES / "lab.txt")]
    for text in [*texts, "Naïve CAFÉ-goers paid $1,200.50 (unbeknownst to Zsófia); snake_case!"]:
        assert vocabulary.encode(text) == bert.encode(text).ids, text


@pytest.mark.parametrize(
    "disguised", ["ＩＤＩＯＴ", "𝐢𝐝𝐢𝐨𝐭", "id\u200bi\u00adot", "idi\u043et", "ïdíôt", "i\u0336diot"]
)
def test_a_disguised_word_is_the_word(vocabulary, disguised):
    assert vocabulary.encode(disguised) == vocabulary.encode("idiot")


@given(st.text())
def test_any_text_has_passages_of_known_tokens(vocabulary, text):
    (first, *_) = passages = passages_of(vocabulary, text, text)
    assert first.ids[0] == vocabulary.start
    assert all(0 <= token < len(vocabulary.pieces) for p in passages for token in p.ids)


@given(st.integers(1, 400))
def test_every_stretch_of_twenty_tokens_is_whole_in_some_window(vocabulary, length):
    words = [piece for piece in vocabulary.pieces[2000:3000] if piece.isalpha()][:length]
    own = vocabulary.encode(" ".join(words))
    windows = [passage.ids[1:-1] for passage in passages_of(vocabulary, "", " ".join(words))]
    assert max(map(len, windows)) <= WINDOW
    for start in range(length):
        assert any(set(own[start : start + 20]) <= set(window) for window in windows)


def test_the_previous_sentence_is_shown_only_where_it_could_matter():
    assert leans_on("You asked for a refund.", "I am afraid that is not something we do.")
    assert not leans_on("You asked for a refund.", "That refund is not something we can give.")
    assert not leans_on("Thanks for writing.", "I am afraid that is not something we do.")


@given(st.lists(st.integers(2, 100)))
def test_batches_hold_every_passage_once_and_need_no_padding(lengths):
    passages = [Passage((index,) * length, 0) for index, length in enumerate(lengths)]
    batches = batches_of(passages)
    assert sorted(passage for batch in batches for passage in batch) == passages
    assert all(len({len(passage.ids) for passage in batch}) == 1 for batch in batches)
    assert all(sum(len(passage.ids) for passage in batch) <= BATCH for batch in batches)
