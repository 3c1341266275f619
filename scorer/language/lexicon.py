"""The English that the decision reader knows. Most entries are pieces of regular expressions.

The reader sees a clause with its contractions spelled out ("can not", "not able") and with
every amount as "$".
"""

SPELLED_OUT = {
    "can't": "can not",
    "cant": "can not",
    "cannot": "can not",
    "won't": "will not",
    "wont": "will not",
    "shan't": "will not",
    "dont": "do not",
    "doesnt": "does not",
    "isnt": "is not",
    "ive": "i have",
    "im": "i am",
    "gonna": "going to",
    "unable": "not able",
    "impossible": "not possible",
    "ineligible": "not eligible",
    "unavailable": "not available",
    "non-refundable": "not refundable",
    "nonrefundable": "not refundable",
    "unrefundable": "not refundable",
}
ENDINGS = {"n't": "not", "'ve": "have", "'ll": "will", "'m": "am", "'re": "are", "'d": "would"}

# Subjects that are verbs as well as nouns. "You can claim" is no decision about a claim.
VERBS = ("refund", "reimburse", "repay", "credit", "waive", "compensate", "replace")
REFUND_WORDS = ("refund", "money back", "reimburse", "reimbursement", "repay", "repayment")

THE_SUBJECT = "§"  # Stands for the noun itself while the words around it are read.
# "Refund policy" is not a refund, and a "refund request" sent for review is not granted.
OTHER_THINGS = (
    r"polic(?:y|ies)|window|period|process|status|form|team|department|options?|terms|rules?"
    r"|method|details|timeline|date|eligibility|guarantee|confirmation|e-?mail|receipt|link"
    r"|number|reference|id|questions?|inquiry|enquiry|deadline|information|update|times?"
)
PASSED_ON = r"for (?:review|approval|consideration)|team|department|manager|supervisor|submitted"

# Stems of the verbs that decide even with "it" for their object, and of those that do so only
# just after the subject was named.
DECIDING = (
    "approv",
    "denied",
    "deny",
    "declin",
    "reject",
    "refus",
    "grant",
    "accepted",
    "authori",
    "honor",
    "honour",
    "turned down",
    "upheld",
    "decided",
)
PAYING = ("issu", "process", "provid", "offer", "giv", "do", "possible", "arrang", "on its way")
# A sentence with none of these, nor the subject, nor a deciding verb, is not parsed.
REFUND_CUES = (" back", "revers", "return", "credit", "only", "stand", "remain")

# A sum of money is a refund where the clause also says that it goes back.
MONEY = (
    r"\$|money|funds|amount|payment|charges?|price|cost|total|sum|balance|difference|fee|deposit"
)
GOES_BACK = (
    r"\b(?:back(?! of| from| and forth| to (?:us|me|you (?:about|on|with)))|revers(?:e|ed|ing|al)"
    r"|return(?:ed|ing)? (?:\S+ ){0,5}?to (?:you|your|the (?:card|original|same|account))"
    r"|return(?:ing)? (?:your|the) (?:full )?(?:money|payment|funds|\$)|returned your (?:money"
    r"|payment|\$)|credit(?:ed|ing)? (?:\S+ ){0,5}?(?:your|the) (?:\S+ )?(?:card|original|bank"
    r"|visa|mastercard|paypal))"
)
NOT_MONEY = r"\b(?:store credit|vouchers?|coupons?|points|certificate|charged|owe)\b"

GRANT = (
    r"approv(?:e|ed|ing)|issu(?:e|ed|ing)|process(?:ed|ing)?|grant(?:ed|ing)?|send(?:ing)?|sent"
    r"|giv(?:e|en|ing)|gave|offer(?:ed|ing)?|provid(?:e|ed|ing)|initiat(?:e|ed|ing)|arrang(?:e"
    r"|ed|ing)|authori[sz](?:e|ed|ing)|accept(?:ed|ing)?|honou?r(?:ed|ing)?|allow(?:ed)?|permit"
    r"(?:ted)?|appl(?:y|ied)(?! for)|credit(?:ed|ing)?|pa(?:y|id|ying)(?: out)?|settl(?:e|ed"
    r"|ing)|uph[oe]ld|complet(?:e|ed)|confirmed|releas(?:e|ed|ing)|mak(?:e|ing)|made|do|done"
    r"|action(?:ed)?|extend(?:ed)?|start(?:ed|ing)?|beg[iau]n|trigger(?:ed)?|submitted|raised"
    r"|sort(?:ed)?(?: out)?|set up|(?:put|putting|push|pushed)(?: through)?|(?:proceed|proceeded"
    r"|proceeding|go ahead|gone ahead|went ahead|move forward) with|accommodate|agreed? to"
    r"|signed off(?: on)?|return(?:ed|ing)?|revers(?:e|ed|ing)|transfer(?:red|ring)?|fulfill?"
    r"|organi[sz](?:e|ed)|expedited|scheduled|finali[sz]ed|cleared|okayed|posted|wired|support"
    r"|justify"
)
RECEIVE = r"receiv(?:e|ed|ing)|get(?:ting)?|got|see(?:ing)?|expect|have|find|look out for"
REFUSE = (
    r"den(?:y|ied|ying)|declin(?:e|ed|ing)|reject(?:ed|ing)?|refus(?:e|ed|ing)|turn(?:ed|ing)? down"
    r"|sa(?:y|id) no to|rules? out|ruled out|disallow(?:ed)?|dismissed|withh[oe]ld|precludes?"
    r"|prevents?|prohibits?|decided against"
)
DESERVE = (
    r"(?:eligible|qualif(?:y|ies|ied)|approved|covered|valid) for|entitled to|entitles? you to"
    r"|qualif(?:y|ies) you for|owed?|due|warrants?|allows?(?: for)?|permits?|covers?"
    r"|meets? (?:\S+ ){1,5}?for|(?:grounds|basis) for|(?:cancell?ed|returned|exchanged) for"
)
OUT_OF_TIME = (
    r"\b(?:outside|past|beyond|exceeds?|exceeded|missed|too late|too old)\b"
    r"|\b(?:window|period|deadline)\b.*\b(?:closed|passed|expired|ended|elapsed|lapsed|over)\b"
)

# What a refund may be said to be or to do.
GRANTED = (
    r"approved|issued|processed|processing|granted|sent|given|provided|initiated|arranged"
    r"|authori[sz]ed|accepted|honou?red|applied|credited|paid|settled|upheld|completed?"
    r"|confirmed|released|made|done|actioned|started|submitted|sorted|agreed|returned|reversed"
    r"|transferred|deposited|added|offered|scheduled|finali[sz]ed|posted|successful|refunded|put"
    r"|signed off|yours|all set|forthcoming|on (?:its|the|their) way|under ?way|in progress"
    r"|en route|head(?:ed|ing)|coming|going|back|(?:go|goes|gone|went|come|comes) (?:through"
    r"|back|to|out|onto)|appear|arrive|reach|land|post|show(?: up)?|reflect(?:ed)?|hit|follow|"
    r"(?:with|in) your?|visible"
)
REFUSED = (
    r"denied|declined|rejected|refused|turned down|unsuccessful|disallowed|dismissed"
    r"|off the table|out of the question"
)
POSSIBLE = (
    r"possible|available|an option|applicable|appl(?:y|ies)|permitted|allowed|warranted|due|owed"
    r"|payable|eligible|covered|justified|valid|in order|happen(?:ing)?|something (?:that )?(?:i"
    r"|we)"
)

# The words between a verb's subject and the verb: "has not yet been", "am happy to".
AUXILIARIES = """
    am|is|are|was|were|be|been|being|has|have|had|do|does|did|will|shall|would|can|could|may|might
    |must|should|get|not|never|no longer|neither
"""
ADVERBS = """
    just|now|already|also|still|yet|then|therefore|thus|indeed|of course|instead|currently|simply
    |all|both|always|only|even|ever|really|actually|in fact|hereby|today|soon|first|further|please
    |kindly|unfortunately|sadly|regrettably|regretfully|happily|gladly|certainly|definitely
    |absolutely|fully|partially|partly|successfully|immediately|promptly|automatically|personally
    |directly|officially|respectfully|typically|usually|generally|normally|initially|originally
    |previously|recently|likely|probably|possibly|perhaps|quickly|duly|finally|at this time
    |more than|very|quite|technically
"""
LINKS = """
    able to|going to|about to|happy to|glad to|pleased to|delighted to|willing to|prepared to|set to
    |decided to|decided not to|agreed to|managed to|have to|had to|has to|allowed to|permitted to
    |authorised to|authorized to|approved to|eligible to|entitled to|qualify to|in a position to
    |possible to|possible for us to|possible for me to|no way to|a way to|no way for me to
    |no way for us to|no option to|no choice but to|the ability to|the authority to|allow us to
    |allow me to|allows us to|allows me to|permit us to|permit me to|let me|let us|lets me|lets us
    |prevents us from|prevents me from|prevent us from|stops me from|stops us from|refuse to
    |decline to|go ahead and|gone ahead and|went ahead and|going ahead and|proceed to|proceeded to
    |like to|arranged to|due to|expected to|scheduled to|too late to|in the process of
    |made an exception to|deemed|deemed to|considered|found to|determined to|marked as|classed as
    |appears to|seems to|make an exception to|no way we can|no way i can|regret to|sorry to
    |no problem|forced to|obliged to|need to
"""
NEGATORS = (
    r"\b(?:not|never|no|neither|prevents?|stops|refuse to|decline to|too late)\b(?! choice"
    r"| problem)"
)

# Between a verb and its object: "issue [you a full] refund", "offer [an exchange or a] refund".
FILLER = (
    r"you|them|with|an?|the|your|this|that|these|any|no|its|our|neither|either|\$|\d\S*|full"
    r"|partial|complete|total|entire|whole|cash|monetary|direct|immediate|prorated|pro-rated"
    r"|pro-rata|one-time|one-off|goodwill|courtesy|requested|remaining|original|purchase|order"
    r"|shipping|half|of|back|second|another|further|additional|duplicate|extra|same|kind|sort"
    r"|type|form|request for|\w+'s|all|warranty|insurance|recent|outstanding|standard|automatic"
    r"|straight|actual|cancellation|card|both|(?:options?|possibility|provision|way) (?:for|of)"
)

# A clause under one of these is not asserted: "you said it was refunded", "I hope to refund".
UNASSERTED = (
    r"\b(?:whether|hop(?:e|ed|ing)|wish(?:ed)?|said|told|mentioned|claimed|thought|promised"
    r"|assum\w+|maybe|perhaps|expect(?:ed|ing)|want(?:ed|s)?|asked|asking|suppos\w+|how|why|what"
    r"|where|ensure|unsure|uncertain|unclear|possible that|chance|try|trying"
    r"|not (?:\S+ ){0,3}?(?:sure|certain|guarantee|promise|confirm|say|saying|tell|mean|know"
    r"|see))\b"
)
RAISED_NEGATION = (
    r"\bnot (?:think|believe)\b|\b(?:no|none|neither|nothing|nobody)\b(?! (?:problem|worries|need))"
)
IN_GENERAL = (
    r"\b(?:typically|usually|generally|normally|in general|as a rule|in (?:most|some|such"
    r"|certain) cases|customers|ordinarily|sometimes|often|always)\b"
)
IN_THE_PAST = (
    r"\b(?:initially|originally|previously|at first|last (?:time|year|month)|by mistake|in error"
    r"|technical|incorrect (?:\S+ )?details|by (?:the|your) bank)\b"
)
REGRETS = ("unfortunately", "sorry", "afraid", "regret", "sadly", "apolog")
ABOUT_THIS_CASE = r"\b(?:you|your|this|these|it|that one)\b"

# A refusal of the manner or the timing leaves the refund itself open.
MANNER = (
    r"\b(?:yet|twice|again|faster|sooner|quicker|earlier|instantly|immediately|without|myself"
    r"|directly|(?:over|by|via|through) (?:the )?(?:phone|chat|email)|on my own|same day|right away"
    r"|(?:to|onto|on) (?:an?|your|the) (?:\S+ )?(?:different|other|new|closed|expired)|to another"
    r"|to (?:an?|your) (?:\S+ )?(?:card|account|paypal))\b"
)
# A refusal of a part gives way to an approval of the rest.
PART = (
    r"\b(?:full|fully|entire|whole|complete|cash|shipping|delivery|postage|handling|fees?|rest"
    r"|remainder|remaining|other|second|another|additional|further|more than|insurance|tax"
    r"|gift wrap\w*|used)\b"
)
CHOICE = r"\b(?:either|or|options?|choose|choice|alternatively|prefer|only|within \S+ \S+ of)\b"
ONLY_SOMETHING_ELSE = (
    r"\b(?:(?:i|we) (?:can|am able to|are able to) only (?:offer|give|provide|issue) (?:you )?"
    r"(?:an? )?(?:\S+ )?(?:credit|voucher|exchange|replacement|repair|certificate|gift card"
    r"|discount|coupon)|(?:can not|not able to) (?:accept|take back|approve|process) (?:the|your"
    r"|this|a) return|(?:can not|not able to) make (?:an |any )?exceptions? to (?:the|our) "
    r"(?:refund|returns?) policy|(?:the|this) (?:charge|payment|fee) (?:will |has to |must )?"
    r"(?:stands?|remains?)(?: in place)?$)"
)
