# Triggers, judged for each month after the training months.
lift:              # Precision at the operating point over the base rate, over three months, is below this.
  threshold: 2
  action: Refit the model
base_rate:         # The month's relief rate has moved by this share of the validation months' rate.
  threshold: 0.5
  action: Reset the operating point
flag_rate_ratio:   # A tag group's flag rate is below this share of the highest group's.
  threshold: 0.5
  action: Review the features and vocabulary
input_drift:       # The population stability index of issues, less what chance gives, is above this.
  threshold: 0.25
  action: Check for renamed labels or a filing wave

# A month, or a tag group in it, needs this many expected cases to be judged.
min_cases: 10
