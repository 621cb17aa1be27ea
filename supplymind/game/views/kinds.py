"""The one table of the kinds of entry: each one's code, model, place in a row, and words."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from supplymind.game.rules.codes import Kind
from supplymind.game.views import typed_actions as models
from supplymind.game.views.typed import Debt, Entry
from supplymind.harness.core.models import Action


@dataclass(frozen=True)
class EntryKind:
    words: str  # see `describe`
    model: type[Action] | None = None  # None if no list of a proposal holds it
    columns: Mapping[str, str] = field(default_factory=dict)  # from a field of `Entry` to the model's
    blank: tuple[str, ...] = ()  # the fields of `Entry` that mean nothing for it
    at_depot: bool = False  # an end that `columns` leaves out is the depot


UNKNOWN_MATCH = "tried to match an offer"
_DEAL = {"source": "from_warehouse", "target": "to_warehouse", "compensation": "compensation"}
_GOODS = {"sku": "sku", "units": "units"}
KINDS: dict[int, EntryKind] = {
    Kind.REPLENISHMENT: EntryKind(
        "asked the depot to send {goods} to {target}",
        models.Replenishment,
        {"target": "to_warehouse", **_GOODS},
        at_depot=True,
    ),
    Kind.PROCUREMENT: EntryKind(
        "asked the depot to procure {goods}", models.Procurement, _GOODS, ("source",), at_depot=True
    ),
    Kind.OFFER_MATCH: EntryKind(
        "matched {source}'s offer of {goods} to {target} for {price}", models.OfferMatch, {"units": "units"}
    ),
    Kind.TRANSFER: EntryKind(
        "asked {source} to give {goods} to {target} for {price}", models.Transfer, _DEAL | _GOODS
    ),
    Kind.LOAN: EntryKind(
        "asked {source} to lend {goods} to {target} for {price}",
        models.DriverLoan,
        _DEAL | {"units": "driver_count"},
    ),
    Kind.DEFERRAL: EntryKind(
        "deferred {target}'s expiring {sku} orders",
        models.Deferral,
        {"target": "warehouse_id", "sku": "sku"},
        ("source",),
    ),
    Kind.COALITION: EntryKind(
        "proposed a coalition for {rounds}",
        models.CoalitionNote,
        {"members": "members", "units": "rounds", "note": "note"},
        ("source", "target", "sku"),
    ),
    Kind.INVITATION: EntryKind("invited {source}", blank=("target", "sku")),
    Kind.REPAYMENT: EntryKind(
        "repaid {amount} of promise {units}",
        models.Repayment,
        {"units": "promise_id", "compensation": "amount"},
        ("source", "sku"),
    ),
    Kind.MESSAGE: EntryKind("wrote {note} to {members}", blank=("sku",)),
}
# From a kind to its list of a proposal, in the order in which entries reserve what they need.
LISTS = {
    code: name
    for name, listed in models.Proposal.model_fields.items()
    for code, kind in KINDS.items()
    if listed.annotation == list[kind.model]  # type: ignore[name-defined]
}


def proposal_of(entries: Iterable[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """The lists of the proposal that has these entries."""
    lists: dict[str, list[Any]] = models.Proposal().model_dump()
    for entry in entries:
        code = Kind[entry["kind"].upper()]
        if code not in LISTS:
            continue
        fields = {}
        if code == Kind.OFFER_MATCH:
            fields["offer_signal_id"] = f"{entry['source']}:offer:{entry['sku']}"
            fields["request_signal_id"] = f"{entry['target']}:request:{entry['sku']}"
        fields |= {name: entry[column] for column, name in KINDS[code].columns.items()}
        fields |= {name: entry[name] for name in ("promise", "terms") if name in entry}
        lists.setdefault(LISTS[code], []).append(fields)
    return lists


def describe(entry: Entry, name: Callable[[Any], str] = str, quote: Callable[[str], str] = repr) -> str:
    """What the entry asked for, as narrations, reports and prompts all say it."""
    if entry.kind == "offer_match" and None in (entry.source, entry.target, entry.sku):
        return UNKNOWN_MATCH
    words = KINDS[Kind[entry.kind.upper()]].words.format(
        source=name(entry.source),
        target=name(entry.target),
        sku=name(entry.sku),
        units=entry.units,
        goods=counted(entry.units, name(entry.sku)),
        rounds=counted(entry.units, "rounds"),
        price=format(entry.compensation, ".2f" if abs(entry.compensation) < 1e9 else ".3g"),
        amount=format(entry.compensation, ".6g"),
        note=quote(entry.note),
        members=", ".join(map(name, entry.members)) or "nobody",
    )
    if entry.promise:
        words += f" and a promise of {promise_words(entry.promise)}"
    if entry.kind != "coalition":
        return words
    if entry.note:
        words += f" ({quote(entry.note)})"
    if entry.terms:
        words += f", {terms_words(entry.terms)}"
    return f"{name(entry.founder)} {words}" if entry.founder else words


def counted(number: int, things: str | None) -> str:
    """A SKU's name stays as it is."""
    singular = number == 1 and things in ("drivers", "trucks", "rounds", "units")
    return f"{number} {str(things)[:-1] if singular else things}"


def promise_words(promise: models.Promise | Debt) -> str:
    parts = {f"{promise.payment:.6g}": promise.payment, f"goods worth {promise.help:.6g}": promise.help}
    return f"{' and '.join(words for words, amount in parts.items() if amount)} by round {promise.due}"


def terms_words(terms: models.Terms) -> str:
    words = f"pooling {terms.rule} stock, {terms.split:.0%} to the giver"
    return f"{words}, closed" if terms.closed else words
