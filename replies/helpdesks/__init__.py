"""One reader for each help desk, written against its published API reference."""

from policylab.replies.helpdesks.desk import Desk
from policylab.replies.helpdesks.freshdesk import Freshdesk
from policylab.replies.helpdesks.front import Front
from policylab.replies.helpdesks.helpscout import HelpScout
from policylab.replies.helpdesks.intercom import Intercom
from policylab.replies.helpdesks.zendesk import Zendesk

# Those that export JSON. Salesforce exports tables, and rows.py asks its reader.
DESKS: tuple[type[Desk], ...] = (Intercom, Zendesk, Freshdesk, HelpScout, Front)
