from policylab.replies.columns.headings import CUSTOMER_TEXT as CUSTOMER_TEXT
from policylab.replies.columns.headings import KIND as KIND
