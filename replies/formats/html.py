"""From HTML, and from fields that may be HTML, to the text that a reader sees."""

import re
from collections import Counter
from typing import Any

from policylab.replies.messages import FIELD, HTML, Message
from policylab.replies.texts import unescaped, with_newlines
from policylab.scorer.errors import InputError
from policylab.scorer.language.lazy import lazy

MAX_HTML = 2_000_000
MAX_HTML_DEPTH = 200
_BLOCKS = "p|div|html|body|table|ul|ol|li|h[1-6]|blockquote|pre"
_LAID_OUT = lazy(rf"(?i)<br(?:\s[^<>]*)?/?>|</(?:{_BLOCKS})>|\A\s*<(?:{_BLOCKS}|!doctype)[\s>]|<p>")
_MARKED_UP = lazy(r"(?i)</(?:a|b|i|u|em|strong|span|font|style)>")
_MAY_BE_HTML = lazy(r"(?i)</[a-z]|<(?:br|p|div|html|body|!doctype)\b")
_A_DOCUMENT = lazy(
    rf"(?is)\s*<(?:{_BLOCKS}|!doctype|head|meta|style|span|!--)[^<>]*>(?! [a-z]).*>\s*"
)
_TAG = lazy(r"`[^`\n]*`|<(?P<closes>/?)(?P<name>[a-zA-Z][\w:-]*+)(?:[\s/][^<>]*)?>|<[!?]?")
# In a text that is not HTML throughout, only these are taken for markup. None of them hides words.
_FORMATTING = lazy(
    rf"{_BLOCKS}|br|hr|img|a|b|i|u|s|em|strong|span|font|code|su[bp]|small|mark|t[rdh]|tbody|thead|o:p"
)
_RAW_TEXT = lazy("script|style|title|textarea|template|iframe|noscript|select|xmp")
_AFTER_A_WORD, _BEFORE_A_WORD = lazy(r"(?:\A|\w |[(\"'“])\Z"), lazy(r" [a-z]|[.,;:)\"'”](?:\s|\Z)")
_ESCAPED_TWICE = lazy(
    rf"(?is)&amp;(?:#x?[\da-f]+|nbsp|apos|quot|[lr][sd]quo);|\A\s*&lt;(?:{_BLOCKS})\b.*&gt;\s*\Z"
)
# Quotes and dashes in UTF-8, after a spreadsheet has opened them as Windows-1252 and saved that.
_MISREAD = lazy("â€[™˜œ“”¦]")
_TOO_SMALL = lazy(r"(?i)font-size\s*:\s*(?:0(?![.\d])|1px)")
_NESTING = lazy(r"(?i)<(/?)(?:div|span|blockquote|table|ul|ol|font|b|i|u|em|strong|section)\b")
_UNSEEN = lazy(
    r"(?is)display\s*:\s*none|visibility\s*:\s*hidden|(?<![\w-])opacity\s*:\s*0(?![.\d])"
    r"|\A(?=.*overflow\s*:\s*hidden).*(?<![\w-])(?:max-)?height\s*:\s*0(?![.\d])"
)
_QUOTES = (
    "blockquote[type=cite], blockquote.gmail_quote, .gmail_quote blockquote,"
    " blockquote.freshdesk_quote, blockquote.front-blockquote, blockquote[itemtype]"
)
# Private-use characters carry line breaks and quotes through the conversion to text.
_BLOCK, _LINE, _QUOTE, _UNQUOTE = "\ue000", "\ue001", "\ue002", "\ue003"


def text_of(message: Message) -> str:
    text = with_newlines(message.text)
    if message.markup == HTML:
        return html_text(text, message.source)
    return _of_a_field(text, message.source) if message.markup == FIELD else text


def _of_a_field(body: str, source: str) -> str:
    """A field that a help desk may have exported as HTML. "<30 days" and <a@b.c> are not HTML."""
    if "_x000D_" in body:  # A workbook's carriage return, which outlives a conversion to CSV.
        body = re.sub("_x000D_\n?", "\n", body)
    if "\n" not in body and ("\\n\\n" in body or "\\r\\n" in body):  # As a database dumps them.
        body = re.sub(r"(?:\\r)?\\n", "\n", body)
    if "â€" in body:
        body = _MISREAD.sub(lambda marks: marks[0].encode("cp1252").decode(), body)
    if "&" in body and _ESCAPED_TWICE.search(body):
        body = unescaped(body)
    if "<" in body and _MAY_BE_HTML.search(body):
        escaped = _with_mentions_escaped(body)
        if (laid_out := _LAID_OUT.search(escaped)) or _MARKED_UP.search(escaped):
            return html_text(escaped if laid_out else escaped.replace("\n", "<br>"), source)
    return unescaped(body)


def _with_mentions_escaped(body: str) -> str:
    """An agent may write about tags: "Add <script> before </body>". Those are words like any other."""
    is_a_document, opened = bool(_A_DOCUMENT.fullmatch(body)), Counter[str]()
    closed = {"br", "hr", "img", "p", "li", *re.findall(r"</([\w:-]+)", body.lower())}

    def is_markup(tag: re.Match[str]) -> bool:
        name = (tag["name"] or "").lower()
        if is_a_document and tag[0] in ("<!", "<?"):
            return True
        if not name or not (is_a_document or _FORMATTING.fullmatch(name)):
            return False
        if tag["closes"]:
            return is_a_document or opened[name] > 0
        is_closed = name in closed
        if is_a_document:
            return is_closed or not _RAW_TEXT.fullmatch(name)
        before = body[max(tag.start() - 2, 0) : tag.start()]
        is_a_word = _AFTER_A_WORD.search(before) and _BEFORE_A_WORD.match(body, tag.end())
        opened[name] += (is_so := is_closed and not is_a_word)
        return is_so

    return _TAG.sub(lambda tag: tag[0] if is_markup(tag) else tag[0].replace("<", "&lt;"), body)


def html_text(html: str, source: str) -> str:
    """What a reader sees. Blocks become paragraphs, and a mail program's quote becomes "> " lines."""
    from justhtml import JustHTML, Text

    _refuse_past_limits(html, source)
    document, lower = JustHTML(html, sanitize=False), html.lower()
    for node in _unseen(document, lower):
        if node.parent:
            node.parent.remove_child(node)
    for node in document.query("br") if "br" in lower else ():
        if node.parent:
            node.parent.replace_child(Text(_LINE), node)
    for node in document.query(_QUOTES) if "<blockquote" in lower else ():
        if node.parent:
            node.parent.insert_before(Text(_QUOTE), node)
            node.append_child(Text(_UNQUOTE))
    text = document.to_text(separator=_BLOCK, separator_blocks_only=True, strip=False)
    text = re.sub(r"[ \t\r\n\f]+", " ", text).replace(_BLOCK, "\n\n").replace(_LINE, "\n")
    lines, depth = [], 0
    for line in text.split("\n"):
        if words := line.replace(_QUOTE, "").replace(_UNQUOTE, "").strip():
            words = "> " * depth + words
        lines.append(words)
        depth = max(depth + line.count(_QUOTE) - line.count(_UNQUOTE), 0)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def _unseen(document: Any, lower: str) -> list[Any]:
    """Most of a help desk's HTML hides nothing, and a search of the tree costs as much as parsing."""
    if not any(word in lower for word in ("style", "hidden", "<title", "<script", "<template")):
        return []
    classes = set()
    for sheet in document.query("style") if "<style" in lower else ():
        # A rule under @media is for some screens only.
        css = re.sub(r"@media[^{]*\{(?:[^{}]*+\{[^{}]*+\})*+[^{}]*\}", "", sheet.to_text())
        for selectors, _, rule in (each.partition("{") for each in css.split("}")):
            if _UNSEEN.search(rule):
                classes.update(re.findall(r"(?:^|,)\s*\w*\.([\w-]+)\s*(?=,|$)", selectors))
    others = "head, title, style, script, template, [hidden]"
    unseen: list[Any] = document.query(others)
    return unseen + [
        node
        for node in document.query("[style], [class]" if classes else "[style]")
        if _UNSEEN.search(node.attrs.get("style") or "")
        # Around other elements, a size of nothing only closes the gaps between them.
        or (_TOO_SMALL.search(node.attrs.get("style") or "") and not node.query("*"))
        or not classes.isdisjoint((node.attrs.get("class") or "").split())
    ]


def _refuse_past_limits(html: str, source: str) -> None:
    if len(html) > MAX_HTML:
        raise InputError(f"{source}: HTML may have {MAX_HTML:,} characters at most.")
    depth = 0
    for tag in _NESTING.finditer(html):
        if (depth := max(depth - 1, 0) if tag[1] else depth + 1) > MAX_HTML_DEPTH:
            raise InputError(f"{source}: the HTML is nested more than {MAX_HTML_DEPTH} deep.")
