# How to read the bank's own complaint file. The Bureau's headers and values are always understood;
# what is listed here is added to them and wins over them. Letter case and spacing do not matter.

# Your header: our field. Required fields: received, product, issue, response.
# Optional: complaint_id, sub_product, sub_issue, company, tags, timely, narrative, amount (relief paid),
# state, channel, and updated (when the row last changed, which decides between two versions of a complaint).
columns: {}
#  "Case ref": complaint_id
#  "Opened on": received
#  "Refund paid": amount

# Headers of other columns to filter and break down by. State and channel are always read. No dimension enters a model.
dimensions: []
#  - Branch

# Your word for how a complaint ended: relief (monetary), non_monetary, no_relief, open or untimely.
outcomes: {}
#  "Refunded": relief
#  "Not upheld": no_relief

# Your tag: "Older American", "Servicemember", "Older American, Servicemember" or "No tag".
tags: {}
#  "Senior": Older American

# Your word for whether the response was timely, if it is not yes or no: on_time or late.
timely: {}
#  "Breached": late

# Used only when no date in a file settles whether 01/02/2026 is in January or February:
# month_first, day_first or year_first.
date_order: null
