"""Has anything drifted since the model was trained?"""

from relief.content import monitoring
from relief.ui.page import open_page

page = open_page("Monitoring", choose_model=True)
page.show(monitoring.triggers(page.run, page.model), monitoring.rate_change(page.run, page.model))
