"""A scenario's mechanisms in a prompt: their rules, what they show, and the actions that they take."""

from supplymind.game.phases import role_of
from supplymind.game.views.typed import PublicView
from supplymind_agents.llm.briefings.words import as_json, lines, listed, name
from supplymind_agents.llm.schemas import Schema, in_words, schema_of


def action_schemas(view: PublicView) -> dict[str, Schema]:
    """Of the mechanisms in which this seat may act."""
    return {
        each: schema_of(facts.action_schema, {})
        for each, facts in view.rules.mechanisms.items()
        if facts.action_schema and role_of(view.agent) in facts.actors
    }


def mechanism_rules(view: PublicView) -> str:
    rules, schemas = [], action_schemas(view)
    for each, facts in view.rules.mechanisms.items():
        settings = f" Its settings: {as_json(facts.settings)}" if facts.settings else ""
        rules.append(f"- {name(each)}: {facts.description}{settings}")
        if each in schemas:
            rules.append(
                f'To act in it, add "extras": {{{as_json(each)}: {{...}}}} to your answer, with these fields:'
            )
            rules.append(in_words(schemas[each]))
    return lines("# Further rules", *rules) if rules else ""


def mechanism_news(view: PublicView) -> str:
    shown = (f"{name(each)} shows you {as_json(extra)}" for each, extra in view.extras.items())
    events = (f"round {event.round}, {name(event.mechanism)}: {as_json(event.text)}" for event in view.events)
    return lines(*shown, listed("Events", events, "\n"))
