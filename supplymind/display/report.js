// What a SupplyMind report has beside the drawing: the negotiation, the welfare terms, trust and coalitions.

const GAINS = ["fulfilled_value", "coalition_bonus"], MOST_SITES_NAMED = 10;
const LEAVING = { defected: "✕", left: "↓", dissolved: "○" }; // a coalition that expires just ends

const budgetWords = ({ budget }) => (budget == null ? "" : `, with a budget of ${number(budget)}`);
const shownEntries = ({ entries }) => entries.filter((entry) => entry.kind !== "invitation" || entry.status !== "illegal");

function entryLine(entry, hidden) {
  const reservation = hidden?.reservation_prices[entry.proposal_id];
  const isWeighed = reservation != null && entry.reason !== "needed_here" && (reservation > 0 || entry.reason !== "out_of_patience");
  const details = [
    entry.explanation,
    entry.counter_price && `it would take ${number(entry.counter_price)}`,
    isWeighed && `its hidden floor was ${number(reservation)}`,
    isWeighed && entry.promise && `it took the promise for ${number(hidden.talks.promise_worths[entry.proposal_id])}`,
  ];
  const [tag, tone] = { accepted: ["yes", "good"], rejected: ["no", "bad"] }[entry.status] ?? [entry.status, "bad"];
  return { tag, tone, words: entry.words, quote: entry.kind === "coalition" && entry.note, detail: details.filter(Boolean).join("; ") };
}

function bySite(signals, tag, describe) {
  const sites = [...new Set(signals.map((signal) => signal.warehouse_id))];
  const of = (site) => signals.filter((signal) => signal.warehouse_id === site).map(describe).join(", ");
  return sites.map((site) => ({ tag, words: `${site}: ${of(site)}` }));
}

view.secret = "hidden personalities";
view.logTitle = "Negotiation";
let causes = {}; // by coalition and site, why it left
view.adapt = ({ rounds, diagnosis }) => {
  causes = diagnosis?.causes ?? {};
  if (!rounds[0]?.public.talks) return;
  view.secret = "hidden personalities and private messages";
  view.partnersAreSecret = true;
};

view.log = (rounds, now, hidden) => {
  const facts = rounds[now].public;
  const entries = shownEntries(facts).map((entry) => entryLine(entry, hidden));
  const changes = facts.membership_changes.map(({ warehouse_id: site, coalition_id: id, change }) => ({
    tag: change,
    tone: { joined: "good", defected: "bad" }[change],
    words: `${site}, coalition ${id}`,
    detail: hidden && change !== "joined" && spaced(causes[`${id} ${site}`] ?? ""),
  }));
  return [
    ...(facts.talks ? conversation(facts, hidden) : underHeading(`Proposed${budgetWords(facts)}`, entries.length ? entries : [{ words: "nothing" }])),
    ...underHeading("Mechanisms", (facts.mechanisms?.events ?? []).map(({ mechanism, text }) => ({ words: text, detail: mechanism }))),
    ...underHeading("Coalitions", changes),
    ...underHeading("On the board", [
      ...bySite(facts.offers, "offers", (offer) => `${offer.units} ${offer.sku} at ${number(offer.ask)}`),
      ...bySite(facts.requests, "wants", (request) => `${request.units} ${request.sku}`),
    ]),
  ];
};

function termRows(rounds, now) {
  return Object.keys(rounds[now].public.terms).map((term) => {
    const signed = rounds.slice(0, now + 1).map((round) => round.public.terms[term] * (GAINS.includes(term) ? 1 : -1));
    return { name: spaced(term), value: signed[now], total: sum(signed) };
  });
}

function membershipRows({ rounds, public: { sites } }) {
  return sites.map((site) => ({
    name: site,
    cells: rounds.map(({ public: facts }) => {
      const changes = facts.membership_changes.filter((each) => each.warehouse_id === site), last = changes.at(-1);
      const joined = changes.find(({ change }) => change === "joined");
      const id = (joined ?? last)?.coalition_id ?? facts.warehouses[site].coalition_id;
      if (id == null) return null;
      // Of several exits in a round, the mark shows the gravest.
      const grave = Object.keys(LEAVING).find((kind) => changes.some(({ change }) => change === kind));
      const title = changes.map((each) => `${each.change} coalition ${each.coalition_id}`).join(", then ");
      return { fill: allianceColour(id), opacity: ALLIANCE_TINT, mark: `${LEAVING[grave] ?? ""}${joined ? id : ""}`, title: title || `coalition ${id}` };
    }),
  }));
}

view.charts = (trace, now, hidden) => {
  const { rounds, public: { sites } } = trace;
  const trust = sites.map((site, index) => ({
    name: site,
    stroke: hidden ? personalityColour(hidden.players[site] ?? hidden.personalities[site]) : colour(index),
    values: rounds.map((round) => round.hidden.trust[site]),
  }));
  return [
    barChart("Welfare terms", termRows(rounds, now)),
    lineChart("Trust in the orchestrator", trust, now, { low: 0, high: 1, named: sites.length <= MOST_SITES_NAMED }),
    timeline("Coalitions", membershipRows(trace), now, [["0, 1, …", "joined"], ...Object.entries(LEAVING).map((pair) => pair.toReversed())]),
    ...(hidden && rounds.some((round) => round.public.talks?.promises.length) ? [creditChart(trace, now, hidden)] : []),
  ];
};
