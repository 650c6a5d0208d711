"""May the model be used? The conclusion, the gates, the report and the sign-off."""

from relief.report.blocks import Heading
from relief.report.sections import trust
from relief.store import signoffs
from relief.ui import signoff
from relief.ui.page import open_page

page = open_page("Gates", choose_model=True)
run, model = page.run, page.model
signed = signoffs.of_run(run)

page.show(
    trust.conclusion(run, model, signed),
    trust.gate_table(run, model),
    [trust.which_fit(run), Heading("Sign-off")],
)
signoff.report_and_signoffs(page, signed)
signoff.form(page, signed)
