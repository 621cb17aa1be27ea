"""An orchestrator that reads nothing but the terse prompt, so that a model can learn all that it does."""

import json
import math
import re
from functools import partial

from supplymind_agents.llm import TextPolicy

MOST_DEALS = 3
MOST_UNITS = 4


def teach(messages: list[dict[str, str]]) -> str:
    """For each good, bids half the quoted price of the cheapest giver, on behalf of the neediest site."""
    moves, deals, has_truck = [], 0, True
    rows = re.findall(r"^(\w+) ([A-Z]+)(\d+).* from (.*)$", messages[-1]["content"], re.MULTILINE)
    for good, needy, lack, sources in rows:
        least, most = (1, 1) if good == "drivers" else (2, min(int(lack), MOST_UNITS))
        givers = [each for each in re.findall(r"([A-Z]+)(\d+)@(\d+)", sources) if int(each[1]) >= least]
        if givers and deals < MOST_DEALS:
            giver, spare, price = givers[0]
            moves.append(f"{good} {needy} from {giver}{min(int(spare), most)}@{math.ceil(int(price) / 2)}")
            deals += 1
        if has_truck and (load := re.search(r"depot\d+", sources)):
            moves.append(f"{good} {needy} from {load[0]}")
            has_truck = False
    return json.dumps({"moves": ", ".join(moves)})


Teacher = partial(TextPolicy, teach, terse=True, history=0)
