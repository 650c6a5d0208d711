# The days on which the complaint form changed. An issue that starts or stops with one is not reported as a change.
form_changes: [2017-04-24, 2023-08-24]

# Old complaints keep their old labels.
# These renames carry them forward, so that trends and models run through both dates. They apply in order,
# each to the result of those above it. Runs keep the labels as filed too.
#
# The renames in your copy of this file are added to these, and may name a label in its old form or its new one.
#
# The pairs are inferred from the labels: the Bureau publishes no table of them. Issues whose scope changed
# in 2017 have no exact successor and are left as they are.
packaged_renames: true   # Set false to use your own renames alone.
renames:
  # April 2017
  - when: {product: [Bank account or service]}
    then: {product: Checking or savings account}
  - when: {product: [Consumer Loan], sub_product: [Vehicle loan]}
    then: {product: Vehicle loan or lease, sub_product: Loan}
  - when: {product: [Consumer Loan], sub_product: [Vehicle lease]}
    then: {product: Vehicle loan or lease, sub_product: Lease}
  - when: {product: [Consumer Loan], sub_product: [Installment loan, Pawn loan, Personal line of credit, Title loan]}
    then: {product: "Payday loan, title loan, or personal loan"}
  - when: {product: [Money transfers, Virtual currency]}
    then: {product: "Money transfer, virtual currency, or money service"}

  # August 2023, and the 2017 labels that lead to the same place
  - when: {product: [Payday loan, "Payday loan, title loan, or personal loan"]}
    then: {product: "Payday loan, title loan, personal loan, or advance loan"}
  - when:
      product: ["Credit reporting, credit repair services, or other personal consumer reports"]
      sub_product: [Credit repair services]
    then: {product: Debt or credit management}
  - when:
      product: [Credit reporting, "Credit reporting, credit repair services, or other personal consumer reports"]
    then: {product: Credit reporting or other personal consumer reports}
  - when:
      product: [Credit card or prepaid card]
      sub_product: [General-purpose credit card or charge card, Store credit card]
    then: {product: Credit card}
  - when:
      product: [Credit card or prepaid card]
      sub_product: [General-purpose prepaid card, Gift card, Government benefit card, Payroll card, Student prepaid card]
    then: {product: Prepaid card}
  - when: {product: ["Money transfer, virtual currency, or money service"], sub_product: [Debt settlement]}
    then: {product: Debt or credit management}
  - when: {issue: [Problem with a credit reporting company's investigation into an existing problem]}
    then: {issue: Problem with a company's investigation into an existing problem}
  - when: {sub_issue: [Account opened as a result of fraud]}
    then: {sub_issue: Account opened without my consent or knowledge}
  - when: {sub_issue: [Card opened as result of identity theft or fraud]}
    then: {sub_issue: Card opened without my consent or knowledge}
  - when: {sub_issue: [Fraudulent loan]}
    then: {sub_issue: Loan opened without my consent or knowledge}
  - when:
      product: [Vehicle loan or lease]
      issue: [Struggling to pay your loan]
      sub_issue:
        - Lender trying to repossess or disable the vehicle
        - Loan balance remaining after the vehicle is repossessed and sold
    then: {issue: Repossession}
