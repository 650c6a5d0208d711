"""A map of the states as equal tiles. It needs no outlines, so it works offline, and small states stay readable."""

import pandas as pd

from relief.content import figures
from relief.content.blocks import Chart

TILES = """
AK .. .. .. .. .. .. .. .. .. ME
.. .. .. .. .. WI .. .. .. VT NH
WA ID MT ND MN IL MI .. NY MA ..
OR NV WY SD IA IN OH PA NJ CT RI
CA UT CO NE MO KY WV VA MD DE ..
.. AZ NM KS AR TN NC SC DC .. ..
.. .. .. OK LA MS AL GA .. .. ..
HI .. .. TX .. .. .. .. FL .. PR
"""
NAMES = """
AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado, CT Connecticut, DE Delaware,
DC District of Columbia, FL Florida, GA Georgia, HI Hawaii, ID Idaho, IL Illinois, IN Indiana, IA Iowa, KS Kansas,
KY Kentucky, LA Louisiana, ME Maine, MD Maryland, MA Massachusetts, MI Michigan, MN Minnesota, MS Mississippi,
MO Missouri, MT Montana, NE Nebraska, NV Nevada, NH New Hampshire, NJ New Jersey, NM New Mexico, NY New York,
NC North Carolina, ND North Dakota, OH Ohio, OK Oklahoma, OR Oregon, PA Pennsylvania, PR Puerto Rico,
RI Rhode Island, SC South Carolina, SD South Dakota, TN Tennessee, TX Texas, UT Utah, VT Vermont, VA Virginia,
WA Washington, WV West Virginia, WI Wisconsin, WY Wyoming
"""
CODES = {name.upper(): entry.split()[0] for entry in NAMES.split(",") for name in entry.strip().split(" ", 1)}


def on_map(values: pd.Series) -> pd.Series:
    """Each value's postal code, if it is a state's code or name."""
    return values.str.upper().map(CODES)


def state_map(title: str, table: pd.DataFrame) -> Chart:
    """`table` has `complaints` by `value`."""
    counts = table["complaints"].groupby(on_map(table["value"])).sum()
    grid = [[None if code == ".." else code for code in row.split()] for row in TILES.strip().splitlines()]
    return figures.tiles(title, grid, counts, "Complaints")
