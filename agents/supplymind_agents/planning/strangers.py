"""What inference keeps about each site."""

import math

from supplymind.compiled.blocks import record
from supplymind.game.rules.state import FLAG, INT, REAL

# A belief about a price is a weight for each temper and each cell of a grid. A cell is the log of the site's
# plain price, as a multiple of the book price: before trust, and before it comes down from a bluff.
CELLS, CELL, CHEAPEST = 48, 0.11, math.log(0.06)
RECIPROCATES, BLUFFS, GOUGES = 1, 2, 4  # a temper's bits. One that gouges wants more for an urgent receiver.
TEMPERS = 8
URGENCIES = 3  # 0, 0.5 and 1
# The chances of acceptance for which it works out a price, and the same in standard deviations
CHANCES = (0.03, 0.12, 0.25, 0.4, 0.55, 0.7, 0.82, 0.91, 0.97, 0.995)
DEVIATIONS = (-1.88, -1.17, -0.67, -0.25, 0.13, 0.52, 0.92, 1.34, 1.88, 2.58)
MEDIAN = 4

STANDING = record(
    trust=REAL,  # what fair deals have earned, were it to reciprocate
    bluff=REAL,  # the share of its mark-up that it holds out for, were it to bluff
    waits=FLAG,  # has refused a price since its last sale
    asked=INT,  # in this round
    offence=REAL,  # the chance that it was given cause to sulk
    offended_in=INT,
    shut=REAL,  # the chance that it refuses everything, for whatever cause
    reciprocates=REAL,  # these three are chances too
    touchy=REAL,
    bluffs=REAL,
)
HONESTY = record(
    inflation=REAL,
    scarce=REAL,
    inflation_variance=REAL,
    scarce_variance=REAL,
    covariance=REAL,
    keep=REAL,
    keep_variance=REAL,
)
TALK = record(markup=REAL, variance=REAL)  # of the log of an ask over the price behind it
