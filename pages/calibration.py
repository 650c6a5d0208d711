"""Do the scores mean what they say, and do they beat the benchmarks?"""

from relief.content import approval, model_card, performance
from relief.content.blocks import Heading
from relief.ui.page import open_page
from relief.ui.render import tabs

page = open_page("Calibration", choose_model=True)
run, model = page.run, page.model

page.show([approval.which_fit(run)])
tabs(
    "evidence",
    {
        "Overall": lambda: page.show(
            performance.calibration(run, model),
            [Heading("Against the benchmarks")],
            performance.benchmarks(run, model),
            [Heading("At the operating point")],
            performance.operating_point(run, model),
        ),
        "Months and segments": lambda: page.show(performance.segments(run, model)),
        "Capacity": lambda: page.show(performance.capacity_curve(run, model)),
        "Development": lambda: page.show(model_card.soundness(run, model), performance.development(run, model)),
        "Ranking backtest": lambda: page.show(performance.backtest(run, model)),
    },
)
