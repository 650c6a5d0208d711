# What the generated sample is made of. Labels are the Bureau's; companies, shares and rates are made up.
companies:   # name: [share of complaints, shift in the log-odds of relief]
  Larkfield National Bank: [40, 0.1]
  Tidewater Example Trust: [27, 0.3]
  Quillon Savings: [20, -0.9]
  Marrowgate Card Services: [13, 0.0]

states: {CA: 14, TX: 10, FL: 10, NY: 8, GA: 6, IL: 5, PA: 5, NC: 4, NJ: 4, OH: 4, VA: 3, MI: 3, AZ: 3, MD: 3, WA: 2,
         MA: 2, TN: 2, CO: 2, SC: 2, NV: 2, MO: 1, MN: 1, OR: 1, LA: 1, AL: 1, WI: 1}
channels: {Web: 78, Phone: 10, Referral: 9, Postal mail: 3}

products:
  Checking or savings account:
    sub_products: {Checking account: 85, Savings account: 15}
    issues:   # issue, sub-issue, share of complaints, chance of relief
      - [Managing an account, Deposits and withdrawals, 90, 0.16]
      - [Managing an account, Problem using a debit or ATM card, 55, 0.30]
      - [Managing an account, Banking errors, 30, 0.18]
      - [Managing an account, Fee problem, 18, 0.48]
      - [Problem caused by your funds being low, Overdrafts and overdraft fees, 35, 0.36]
      - [Problem with a lender or other company charging your account, Transaction was not authorized, 45, 0.26]
      - [Closing an account, Company closed your account, 30, 0.05]
      - [Closing an account, Funds not received from closed account, 22, 0.17]
      - [Opening an account, Unable to open an account, 18, 0.02]
      - [Opening an account, Didn't receive terms that were advertised, 10, 0.40]
  Credit card:
    sub_products: {General-purpose credit card or charge card: 88, Store credit card: 12}
    issues:
      - [Problem with a purchase shown on your statement, Credit card company isn't resolving a dispute about a purchase on your statement, 65, 0.24]
      - [Problem with a purchase shown on your statement, Card was charged for something you did not purchase with the card, 25, 0.30]
      - [Fees or interest, Problem with fees, 28, 0.50]
      - [Fees or interest, Charged too much interest, 14, 0.30]
      - [Getting a credit card, Application denied, 30, 0.01]
      - [Problem when making payments, Problem during payment process, 24, 0.20]
      - [Closing your account, Company closed your account, 22, 0.04]
  Money transfer, virtual currency, or money service:
    sub_products: {Domestic (US) money transfer: 60, Mobile or digital wallet: 30, International money transfer: 10}
    issues:
      - [Fraud or scam, null, 50, 0.09]
      - [Other transaction problem, null, 18, 0.11]
  Mortgage:
    sub_products: {Conventional home mortgage: 70, FHA mortgage: 20, VA mortgage: 10}
    issues:
      - [Trouble during payment process, "Escrow, taxes, or insurance", 35, 0.05]
      - [Trouble during payment process, Payment process, 25, 0.04]
      - [Struggling to pay mortgage, Foreclosure, 20, 0.01]
  Vehicle loan or lease:
    sub_products: {Loan: 88, Lease: 12}
    issues:
      - [Managing the loan or lease, Billing problem, 24, 0.05]
  Debt collection:
    sub_products: {Credit card debt: 70, Other debt: 30}
    issues:
      - [Attempts to collect debt not owed, Debt is not yours, 45, 0.01]
  Credit reporting or other personal consumer reports:
    sub_products: {Credit reporting: 1}
    issues:
      - [Incorrect information on your report, Account status incorrect, 110, 0.004]
      - [Improper use of your report, Reporting company used your report improperly, 70, 0.002]

# A narrative is one phrase from each list, in order.
phrases:
  - ["On XX/XX/XXXX", Last month, A few weeks ago, Earlier this year, Just before the holidays, Late on a Friday]
  - [I noticed, my husband noticed, I was told about, my elderly mother found, I got a letter about, I ran into]
  - [a problem, a mistake, something odd, a discrepancy, an unexpected change]
  - ["worth {$35.00}.", "worth {$120.00}.", "worth {$1300.00}.", on my statement., in the app., at the counter.]
  - [I called, I wrote to, I visited, I messaged, I chatted with, I faxed]
  - [the branch, customer service, a supervisor, the back office, the help line, XXXX XXXX]
  - [and nobody answered., and was put on hold., and got a case number., and was sent elsewhere., and heard nothing.]
  - [Please look into it., I want this put right., I am a veteran and expect better., It has been weeks., ""]
signal: I was billed twice and have both receipts.
form_letter: >-
  I am writing to exercise my rights under the Fair Credit Reporting Act. The items below are inaccurate and
  I demand that they be verified or deleted within thirty days.
