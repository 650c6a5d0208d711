# The gates, judged on the test months. A critical gate that does not pass means "not approved"; any other
# means "approved with conditions". Every run records the thresholds that it was judged against.
gates:
  auroc_gain: {threshold: 0.02, critical: true}        # At least. Challengers only.
  lift: {threshold: 2, critical: true}                 # At least.
  auroc: {threshold: 0.7, critical: true}              # At least.
  flag_rate_ratio: {threshold: 0.5, critical: false}   # At least.
  ece: {threshold: 0.02, critical: false}              # At most.
  recall_ratio: {threshold: 0.5, critical: false}      # At least.
  ranking_skill: {threshold: 1, critical: false}       # At most. The metadata model only.

# With less evidence than this a gate is "insufficient", never "pass".
min_relief: 30                   # Relief cases in the test months.
min_flagged: 10                  # Flagged complaints in the test months, for lift.
min_group_relief: 20             # Relief cases for a tag group to count in a ratio.
min_relief_for_close_gain: 100   # Relief cases to judge a gain whose interval spans the threshold.
min_quarters: 4                  # Backtest quarters.
