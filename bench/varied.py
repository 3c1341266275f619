"""Replies of ordinary length in which hardly a sentence comes twice, so that no cache helps."""

from random import Random

from policylab.meaning.training.examples import own_examples

_NAMES = ["Ana", "Ben", "Chloe", "Dev", "Elena", "Farid", "Grace", "Hugo", "Jon", "Mei", "Priya"]
_OPENINGS = ("", "Also, ", "So ", "And ", "Now, ", "Well, ", "Right, ", "Anyway, ", "OK, ", "Then ")


def varied_replies(count: int, seed: int = 0) -> list[str]:
    """A greeting, 45 words or more from the training sentences, each reworded, and a sign-off."""
    random = Random(seed)
    sentences = [e.sentence for e in own_examples() if e.sentence.endswith(".")]
    replies = []
    for _ in range(count):
        name, body = random.choice(_NAMES), ""
        while len(body.split()) < 45:
            ending = random.choice((".", f", {name}."))
            body += f" {random.choice(_OPENINGS)}{random.choice(sentences)[:-1]}{ending}"
        replies.append(f"Hi {name},\n\n{body.strip()}\n\nBest wishes,\n{random.choice(_NAMES)}")
    return replies
