// What a SupplyMind report has beside the drawing: the negotiation, welfare, trust, coalitions, beliefs and the diagnosis.

const GAINS = ["fulfilled_value", "coalition_bonus"], MOST_SITES_NAMED = 10;
const LEAVING = { defected: "✕", left: "↓", dissolved: "○" }; // a coalition that expires just ends
const STORY_MARKS = { ...LEAVING, coalition: "★", in_vain: "○", false_report: "|", lie: "◆", broken_promise: "■" };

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
view.adapt = ({ rounds, diagnosis, public: setting }) => {
  [causes, setting.places] = [diagnosis?.causes ?? {}, diagnosis?.places];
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

function storyPanel({ rounds, diagnosis: { story } }, now, hidden) {
  const x = (round) => `${(100 * (round + 0.5)) / rounds.length}%`;
  const rows = story.map(([who, kind, when, words, id]) => {
    const bar = id != null && line(x(when[0]), 8, x(when[1]), 8, allianceColour(id), { "stroke-width": 10, opacity: ALLIANCE_TINT });
    const marks = when.slice(bar ? 1 : 0).map((round) => label(x(round), 12, STORY_MARKS[kind] ?? "", { ...CENTRED, "font-size": 11 }));
    const track = svg("svg", { width: "100%", height: 16 }, tip(`rounds ${when.join(bar ? " to " : ", ")}`), line(x(now), 0, x(now), 16, MUTED), bar, marks);
    return html("tr", { class: ["heading", "coalition"].includes(kind) ? "heading" : null }, html("td", {}, who), html("td", {}, track), html("td", {}, words));
  });
  const told = hidden ? html("table", {}, rows) : html("small", {}, "Reveal what is hidden to see this, and any stated beliefs beside the truth.");
  return html("section", { id: "alliances", class: "wide" }, html("h2", {}, "Who allied with whom, and who broke faith (goods at book prices)"), told);
}

// A line begins with the first belief, and the rounds before it are gaps.
function beliefCharts({ rounds, diagnosis: { beliefs = [] } }, now) {
  return [...new Set(beliefs.map(({ site }) => site))].map((site) => {
    const own = beliefs.filter((row) => row.site === site);
    const lines = ["price", "inflation"].flatMap((trait, index) => ["believed", "truth"].map((figure) => ({
      name: `${figure === "truth" ? "true" : "believed"} ${trait}`,
      stroke: colour(index),
      dashed: figure === "truth",
      values: rounds.map(({ round }) => own.find((row) => row.round === round && row.trait === trait)?.[figure]),
    })));
    return lineChart(`Beliefs about ${site} (${spaced(own[0].personality)})`, lines, now);
  });
}

function skillChart({ skills, versus }) {
  const step = (CHART.height - 20) / skills.length, x = (share) => 130 + 250 * share;
  const rows = skills.map(({ skill, share, versus_share: other, flaw, finding }, index) => {
    const y = 20 + (index + 0.5) * step;
    const name = label(0, y + 4, spaced(skill), { "font-size": 11, ...(flaw ? BOLD : {}) });
    const bar = box(x(0), y - 5, x(share) - x(0), 10, { rx: 2, fill: flaw ? BAD : MUTED, opacity: 0.8 });
    const percent = label(CHART.width, y + 4, `${Math.round(100 * share)}%`, { ...RIGHT, "font-size": 11 });
    return svg("g", { class: "skill" }, tip(finding), name, bar, line(x(other), y - 7, x(other), y + 7, INK), percent);
  });
  return panel("Skills: the share that went wrong", label(CHART.width, 10, `| ${versus}`, { ...RIGHT, ...SMALL }), rows);
}

function diagnosisPanels({ seat, diagnosis }, now) {
  const { obstacle, findings = [obstacle], versus, behind } = diagnosis;
  const words = html("section", { id: "diagnosis" }, html("h2", {}, obstacle ? "No diagnosis" : "Diagnosis"), findings.map((each) => html("div", { class: "line" }, each)));
  if (seat || obstacle) return seat ? [] : [words];
  return [words, skillChart(diagnosis), lineChart(`Welfare lost against ${versus}, so far`, [{ name: "behind", stroke: BAD, values: behind }], now, { named: false })];
}

view.charts = (trace, now, hidden) => {
  const { rounds, public: { sites } } = trace;
  const strokeOf = (site, index) => (hidden ? personalityColour(hidden.players[site] ?? hidden.personalities[site]) : colour(index));
  const sitesChart = (title, bySite) => {
    const lines = sites.map((site, index) => ({ name: site, stroke: strokeOf(site, index), values: rounds.map((round) => bySite(round.hidden)[site]) }));
    return lineChart(title, lines, now, { low: 0, high: 1, named: sites.length <= MOST_SITES_NAMED });
  };
  const wasPromised = hidden && rounds.some((round) => round.public.talks?.promises.length);
  return [
    barChart("Welfare terms", termRows(rounds, now)),
    sitesChart("Trust in the orchestrator", ({ trust }) => trust),
    timeline("Coalitions", membershipRows(trace), now, [["0, 1, …", "joined"], ...Object.entries(LEAVING).map((pair) => pair.toReversed())]),
    storyPanel(trace, now, hidden),
    ...(hidden ? beliefCharts(trace, now) : []),
    ...diagnosisPanels(trace, now),
    ...(wasPromised ? [sitesChart("What the orchestrator's word is worth", ({ talks }) => talks.credit)] : []),
  ];
};
