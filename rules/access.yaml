# Who may do what when sign-in is set up. Anyone not listed gets nothing. Changes apply at once.
# Everyone listed may read every page and record who is fixing an issue.

groups_claim: groups   # The ID token claim that lists a person's groups.

viewer: {emails: [], groups: []}
validator: {emails: [], groups: []}   # May also sign off a model.
owner: {emails: [], groups: []}       # May also refresh, publish, roll back and prune.
