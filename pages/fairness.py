"""How the model treats each tag group."""

from relief.content import approval, fairness
from relief.ui.page import open_page

page = open_page("Fairness", choose_model=True)
page.show([approval.which_fit(page.run)], fairness.tag_audit(page.run, page.model))
