"""What a SupplyMind report shows beyond its trace's own lines."""

import json
from typing import cast

from supplymind.analysis.declared import memberships
from supplymind.analysis.diagnosis import diagnose
from supplymind.analysis.reading import Run
from supplymind.analysis.speech import beliefs, breaches
from supplymind.analysis.stories import Story, coalition_lines
from supplymind.game.rendering.picture import map_places
from supplymind.game.scenario import Scenario
from supplymind.game.windows import network_of_case
from supplymind.harness.episode import Trace
from supplymind.harness.errors import UsageError
from supplymind.harness.traces.lines import Json


def further_data(trace: Trace) -> Json:
    """What needs a replay is left out if there can be none, and `obstacle` says why."""
    run, scenario = Run(trace), cast(Scenario, trace.task.scenario)
    members = memberships.of(run)
    causes = {f"{row.coalition} {row.site}": row.cause for row in members.dropna(subset="cause").itertuples()}
    data: Json = {"places": map_places(network_of_case(scenario, trace.case.seed)), "causes": causes}
    data["story"] = list(coalition_lines(members))
    try:
        data["story"] = Story(members, breaches.of(run))._lines()
        data["beliefs"] = json.loads(beliefs.of(run).to_json(orient="records"))
        return data if trace.seat else data | _diagnosis(trace)
    except UsageError as error:
        return data | {"obstacle": str(error).replace(str(trace.path), "the trace")}


def _diagnosis(trace: Trace) -> Json:
    diagnosis = diagnose(trace)
    skills = diagnosis.skills[["skill", "share", "versus_share", "flaw", "finding"]]
    by_round = diagnosis.gaps("round").iloc[:, 0].reindex(range(len(trace.rounds)), fill_value=0)
    return {
        "versus": diagnosis.versus,
        "findings": list(diagnosis._lines(str(by_round.name))),
        "skills": skills.fillna(0).to_dict("records"),
        "behind": by_round.cumsum().tolist(),
    }
