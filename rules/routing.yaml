capacity: 50   # How many complaints the queue offers at first.

default_team: Complaints triage

# A route names any of product, issue and sub_issue. The first route that matches wins, so put the
# narrow ones first. Changes apply at once, without a refresh.
routes:
  - {sub_issue: Problem using a debit or ATM card, team: Card disputes}
  - {issue: Problem with a purchase shown on your statement, team: Card disputes}
  - {issue: Fraud or scam, team: Fraud operations}
  - {product: Checking or savings account, team: Deposits}
  - {product: Credit card, team: Cards}
  - {product: Prepaid card, team: Cards}
  - {product: "Money transfer, virtual currency, or money service", team: Payments}
  - {product: Mortgage, team: Mortgage servicing}
  - {product: Vehicle loan or lease, team: Consumer lending}
  - {product: Student loan, team: Consumer lending}
  - {product: "Payday loan, title loan, personal loan, or advance loan", team: Consumer lending}
  - {product: Debt collection, team: Collections}
  - {product: Credit reporting or other personal consumer reports, team: Credit reporting}
