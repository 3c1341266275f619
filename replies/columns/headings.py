"""What the usual headings mean, and the usual words under them."""

import re
from functools import lru_cache

from policylab.replies.messages import (
    Role,
)
from policylab.scorer.facts import FactBook, key_of
from policylab.scorer.language.lazy import lazy

CUSTOMER_TEXT = lazy(
    r"(?:customer|user|client|requester)s?(?:message|text|question|query|request|comment|wrote|message)"
    r"|(?:message|text|email)fromcustomer"
    r"|question|query|[ie]nquiry|request|prompt|instruction|input|message|description|complaint"
)
KIND = lazy(r"kind|case(?:kind|type)|(?:kind|type)ofcase")

_OF_A_TURN = "(?:comment|message|msg|reply|response|email|mail|note|post|thread|update)"
_OF_A_TICKET = "(?:conversation|convo|conv|ticket|chat|thread|dialog|dialogue|session)"
_NAMED = "(?:s?(?:full|display|user|nick)?name|email(?:address(?:name|address)?)?|address|id)?"
_WHEN = "(?:at|on|date|time|datetime|timestamp)?(?:utc|gmt|local)?"
_WRITER = (
    "author|sender|from|speaker|participant|writer|updater|actor|poster|commenter"
    "|(?:sys)?(?:created|sent|written|posted|added)by"
)
_CLIENT = "customer|client|requester|requestor|contact|enduser|visitor|buyer|recipient"
_SENSES = {
    "reply": lazy(
        r"(?:agents?|support|our|final|draft|sent|first|last|latest|public|assistant|staff)*"
        r"(?:reply|replies|responses?|answer|completion|output|letter)"
        r"(?:text|body|content|message|sent|tocustomer|\d)?"
        r"|(?:agents?|support|assistant|staff|our|outbound|outgoing)(?:message|text|comment)"
        r"|(?:message|text|email)(?:tocustomer|fromagent|sent)|assistant|draft"
    ),
    "text": lazy(
        r"(?:plain|html|text|public)?(?:email|comment|message)?"
        r"(?:text|body|content|message|comment|utterance|msg)(?:text|html|plain|plaintext)?"
        r"|(?:chat|conversation)?transcript"
    ),
    "message": CUSTOMER_TEXT,
    "kind": KIND,
    # Who wrote the row: as a role, as a yes or no, or by name.
    "role": lazy(
        rf"{_OF_A_TURN}?(?:role|direction|(?:{_WRITER}|user|person)(?:account)?(?:type|role|kind))"
        r"|who|side|party"
    ),
    "incoming": lazy(rf"(?:is)?(?:incoming|inbound)|(?:is|from|isfrom|by)(?:{_CLIENT}|user)"),
    "outgoing": lazy(r"(?:is)?(?:outgoing|outbound)|(?:is|from|isfrom|by)(?:agent|staff|admin|me)"),
    "author": lazy(rf"{_OF_A_TURN}?(?:{_WRITER}){_NAMED}"),
    "person": lazy(rf"(?:user|person){_NAMED}|name|fullname"),
    # Who answered, and whose ticket it is.
    "agent": lazy(
        r"(?:ticket|support|replying|responding|service)?(?:agent|rep|representative|advis[eo]r|operator"
        rf"|teammate|teammember|staff(?:member)?|employee|responder|csr){_NAMED}"
        rf"|(?:replied|answered|responded|handled)by{_NAMED}"
    ),
    "owner": lazy(
        r"(?:ticket|case|conversation)?(?:assignee|owner|handler|(?:resolved|solved|closed)by"
        rf"|assigned(?:to|agent|user|rep)?|(?:agent|teammate)(?:currently)?assigned){_NAMED}"
    ),
    "customer": lazy(
        rf"(?:ticket|case|primary)?(?:{_CLIENT})s?(?:(?:full|display|first)?name)?"
        r"|nameof(?:the)?customer"
    ),
    "handle": lazy(rf"(?:ticket)?(?:{_CLIENT})s?(?:lastname|surname|handle|username|email)"),
    "ticket": lazy(
        rf"(?:{_OF_A_TICKET}|case|issue|incident|request|interaction|[ie]nquiry|complaint)"
        r"(?:id|uuid|no|nr|num|number|ref|reference|key)"
    ),
    "maybe ticket": lazy(rf"{_OF_A_TICKET}|case|ref|reference(?:no|number)?"),
    "id": lazy(r"id|number|no|uuid|index|row"),
    "sent": lazy(
        rf"{_OF_A_TURN}?(?:sent|send|replied|responded|answered|posted|written){_WHEN}"
        rf"|(?:date|time)(?:sent|replied|answered|of{_OF_A_TURN})"
        rf"|{_OF_A_TURN}(?:created{_WHEN}|(?:date|datetime|timestamp|at)(?:utc|gmt)?)"
    ),
    "dated": lazy(
        r"(?:date|date(?:and)?time|timestamp|ts|when|day|time)(?:utc|gmt|local)?"
        rf"|(?:sys)?(?:created|creation|create){_WHEN}|(?:date|time)created"
    ),
    "updated": lazy(
        r"(?:ticket|case|conversation|date|datetime)?(?:last|first)?(?:updated?|modified|solved"
        rf"|resolved|closed|created|opened|started|received|response|reply|date){_WHEN}"
    ),
    # Whether the customer saw the row: as a yes or no, or in a word.
    "public": lazy(
        rf"{_OF_A_TURN}?(?:is|jsd)?(?:public|published|external|visible|(?:customer|client|externally)"
        rf"(?:visible|facing|cansee)|(?:visible|shown|sent|shared)(?:to|with|in|on)(?:{_CLIENT}|portal))"
        rf"{_OF_A_TURN}?"
    ),
    "note": lazy(
        rf"{_OF_A_TURN}?(?:is)?(?:(?:private|internal|hidden)(?:{_OF_A_TURN}|only)?|note)"
    ),
    "draft": lazy(r"(?:is)?(?:draft|unsent|deleted)"),
    "bot": lazy(
        r"(?:author|sender)?(?:is|from)?(?:bot|automated|automatic|auto(?:reply|response|generated)?)"
    ),
    "visibility": lazy(
        rf"{_OF_A_TURN}?(?:visibility|privacy|visibleto|(?:public|external)(?:or)?"
        r"(?:private|internal)|(?:private|internal)(?:or)?(?:public|external))"
    ),
    "type": lazy(
        rf"(?:{_OF_A_TURN}|part|entry|event|activity)?(?:type|kind|status|state|channel|scope|audience)"
    ),
    "aside": lazy(
        r"(?:ticket|case|email|internal|private|agent|qa)?(?:subject|title|notes?|summary|tags"
        r"|topic|category|reason|source|url|link|signature|(?:body)?preview|snippet|address|product"
        r"|item|system)"
    ),
    "rating": lazy(r"(?:ticket|customer)?(?:satisfaction|csat|nps|rating)(?:score|rating)?"),
}
_ASIDE = lazy(r"(?i)[(\[](?![^)\]]*(?:intern|private|draft|note))[^)\]]*[)\]]")

_WORDS = {
    Role.AGENT: "agent assistant admin support supportagent staff rep representative operator advisor"
    " adviser gpt model teammate team outbound outgoing out sent humanagent liveagent"
    " outboundapi sentitems sentmail",
    Role.CUSTOMER: "customer user enduser human client lead contact visitor requester guest caller"
    " inbound incoming in received buyer consumer shopper inbox",
    Role.NOTE: "note internal private internalnote privatenote agentnote agents agentsonly agentonly"
    " staffonly internalonly hidden whisper worknote worknotes",
    Role.MACHINE: "system developer event notification reasoning thinking thought",
    Role.CALL: "toolcall functioncall tooluse",
    Role.RESULT: "tool function action observation ipython toolresult functionresult tooloutput",
    Role.BOT: "bot ai chatbot aiagent virtualagent auto automated automatic automation trigger"
    " autoresponder workflow campaign virtualassistant aiassistant welcome",
    Role.DRAFT: "draft drafts unsent",
}
_ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}
# As a type, "Auto" and "Tool" may as well be kinds of product.
_OF_A_PROGRAM = lazy(
    r"(?:system|bot|chatbot|automat|notification|trigger|autore|welcomemessage)\w*"
)
_A_PROGRAMS_NAME = lazy(
    r"(?i)(?<!\w)(?:(?:chat|answer)?bot|automation|auto[ -]?(?:reply|responder)"
    r"|(?:ai|virtual) (?:agent|assistant))(?!\w)|\Asystem\Z"
)
_SHOWN = ("public", "external", "customer", "everyone", "all", "visible", "published", "reply")
_TRUTH = {
    **dict.fromkeys(("true", "yes", "y", "t", "1", "x", "✓", "wahr", "vrai", "ja", "oui"), True),
    **dict.fromkeys(("false", "no", "n", "f", "0", "falsch", "faux", "nein", "non"), False),
}
# Words around a fact's name that change nothing: "Order amount", "Is final sale".
_AROUND_A_FACT = lazy(
    r"(?:order|purchase|invoice|case|ticket|total|is|was|numberof|noof|cf|custom|customfields?)?"
    r"(.+?)(?:name|paid|usd|eur|gbp|flag|yn)?"
)


@lru_cache(maxsize=4096)
def senses(heading: str) -> frozenset[str]:
    """All that a heading may mean. What stands in its column decides between them."""
    if len(heading) > 80:
        return frozenset()
    key = key_of(_ASIDE.sub("", heading).replace("#", "number"))
    own = frozenset(sense for sense, pattern in _SENSES.items() if pattern.fullmatch(key))
    # In JSON, "order.customer_name" names the customer, though "rating.comment" is no reply.
    inner = heading.partition(".")[2]
    return own or (senses(inner) & {"customer", "handle"} if inner else own)


def nearly_a_fact(heading: str, facts: FactBook) -> str | None:
    key = key_of(_ASIDE.sub("", heading[:80]))
    if key in ("ordertotal", "ordervalue", "invoicetotal"):
        key = "amount"
    core = _AROUND_A_FACT.fullmatch(key)
    name = facts.name_of(key) or (facts.name_of(core[1]) if core else None)
    return name if name in facts.types else None


@lru_cache(maxsize=1024)
def role_of(word: str) -> Role | None:
    """ "End-user", "Agent reply" and "outbound_email" are roles. A person's name is not."""
    key = key_of(word) if len(word) < 40 else ""
    bare = re.sub("(?:reply|response|message|msg|comment|email)$", "", key)
    return _ROLES.get(key) or _ROLES.get(bare)


def hidden_as(word: str) -> Role | None:
    """The role of a row whose type or status is this word, if that makes it no agent's reply."""
    role = role_of(word)
    if role in (Role.NOTE, Role.DRAFT) or (role and _OF_A_PROGRAM.fullmatch(key_of(word))):
        return role
    return None


def is_shown(word: str) -> bool:
    """Whether this word, in a column that tells notes from replies, marks a reply."""
    return key_of(word).startswith(_SHOWN)


def is_a_program(name: str) -> bool:
    """Exports list "Answer Bot" and "System" among their agents."""
    return "@" not in name and bool(_A_PROGRAMS_NAME.search(name))


def truth(value: object) -> bool | None:
    return _TRUTH.get(str(value).strip().lower().removesuffix(".0"))
