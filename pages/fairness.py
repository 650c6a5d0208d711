"""How the model treats each tag group."""

from relief.report.sections import fairness, trust
from relief.ui.page import open_page

page = open_page("Fairness", choose_model=True)
page.show([trust.which_fit(page.run)], fairness.tag_audit(page.run, page.model))
