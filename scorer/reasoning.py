"""Taking a model's reasoning out of what it wrote: in files, from servers, and before any reward."""

from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.text import holds_any

_NAMES = r"(?:\w+:)?(?:think|thinking|thoughts?|reasoning|scratchpad|inner_monologue)"
# How each family of models opens its reasoning, and how it closes it.
_MARKS = (
    (rf"<{_NAMES}>", rf"</{_NAMES}>"),  # Qwen, DeepSeek, GLM, Seed, EXAONE, OLMo and others
    (r"\[think\]", r"\[/think\]"),  # Mistral
    ("◁think▷", "◁/think▷"),  # Kimi
    (r"<\|channel>thought", r"<channel\|>"),  # Gemma 4
    ("<unused94>thought", "<unused95>"),  # MedGemma
    (r"<\|start_thinking\|>", r"<\|end_thinking\|>"),  # Cohere
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThinker
    (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),  # Apertus
    (r"<\|content_thinking\|>", r"<\|content_text\|>"),  # Inkling
    (r"to=self<\|message\|>", r"to=user<\|message\|>"),  # Muse
    (r"\AHere is my thought process:", r"(?m:^Here is my response:)"),  # Granite 3.2
    (r"\AHere are my reasoning steps:", r"\[begin final response\]"),  # Apriel
    (  # gpt-oss, with its special tokens and without them
        r"(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>|\A(?-i:analysis(?=[A-Z]))",
        r"(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>|assistantfinal"
        r"|<\|end\|>(?=<\|start\|>assistant(?! ?<\|channel\|>final))",
    ),
)
_OPENS, _CLOSES = ("|".join(marks) for marks in zip(*_MARKS, strict=True))
_TAG = lazy(rf"(?i)(?P<opens>{_OPENS})|{_CLOSES}")
# What some families put around the answer that follows.
_AROUND_THE_ANSWER = lazy(
    r"(?i)\A\s*(?:<(?:answer|response)>|<\|(?:start_response|begin_of_solution)\|>)"
    r"|(?:</(?:answer|response)>|<\|(?:end_response|end_of_solution|return|end)\|>"
    r"|\[end final response\])\s*\Z"
)
_CUES = ("<", "[", "◁", "analysis", "assistantfinal", "Here is my", "Here are my")


def without_reasoning(text: str) -> str:
    """A text with no reasoning in it is given back as it is.

    A chat template may put the opening tag in the prompt, so a closing tag is enough. An opening
    tag that is never closed hides all that follows it.
    """
    if not holds_any(text, _CUES):
        return text
    kept, start, inside = list[str](), 0, False
    for tag in _TAG.finditer(text):
        if not inside:
            kept = [*kept, text[start : tag.start()]] if tag["opens"] else []
        start, inside = tag.end(), bool(tag["opens"])
    if not start:
        return text
    return _AROUND_THE_ANSWER.sub("", "".join(kept if inside else [*kept, text[start:]])).strip()
