// In a report of a scenario with talks, a round is told as the conversation that it was.

const seatName = (seat) => ({ [ORCHESTRATOR]: "the orchestrator", [DEPOT]: "the depot" })[seat] ?? seat;
const underHeading = (heading, lines) => (lines.length ? [{ heading }, ...lines] : []);

function addressees({ sender, to }, facts) {
  const others = [...Object.keys(facts.warehouses), DEPOT, ORCHESTRATOR].filter((seat) => seat !== sender && !to.includes(seat));
  if (!others.length) return "all";
  return others.length < to.length - 1 ? `all but ${others.map(seatName).join(", ")}` : to.map(seatName).join(", ");
}

function actWords({ kind, topic, about, sku, amount, due }) {
  return [kind, topic, about, sku, kind !== "question" && number(amount), due && `due in round ${due}`].filter(Boolean).join(" · ");
}

// Only the hidden log knows whether a statement was true, and has what went past the orchestrator.
function messageLine(said, facts) {
  const isPrivate = said.sender !== ORCHESTRATOR && !said.to.includes(ORCHESTRATOR);
  const [tag, tone] = said.true == null ? [said.act?.kind === "question" ? "asks" : "says"] : said.true ? ["true", "good"] : ["false", "bad"];
  return {
    tag,
    tone,
    words: `${seatName(said.sender)} to ${addressees(said, facts)}${isPrivate ? ", in private" : ""}`,
    quote: said.text,
    voice: isPrivate ? "private" : said.sender === ORCHESTRATOR ? "own" : "",
    aside: [said.act && actWords(said.act), said.true === false && `it was ${number(said.truth)}`].filter(Boolean).join("; "),
  };
}

function openingLines(facts, hidden) {
  const judged = (hidden ?? facts).judged.map(({ sender, act, kept }) => ({
    tag: kept ? "kept" : "broken",
    tone: kept ? "good" : "bad",
    words: `${sender}'s promise to offer ${number(act.amount)} ${act.sku}`,
  }));
  const motions = facts.motions.map(({ founder, members, rounds, terms }) => ({
    tag: "moves",
    words: `${founder}: a coalition of ${members.join(", ")} for ${rounds} rounds`,
    detail: termsWords(terms),
  }));
  return [...judged, ...motions];
}

function closingLines({ talks }, hidden) {
  const pooled = talks.poolings.map(({ source, target, units, sku, price }, index) => {
    const gains = hidden?.talks.pooling_gains[index];
    const detail = gains && `the giver gains ${number(gains[0])}, the receiver ${number(gains[1])}`;
    return { tag: "pooled", words: `${source} → ${target}: ${units} ${sku} for ${number(price)}`, detail };
  });
  const debts = talks.promises.map((debt) => ({
    tag: debt.status === "open" ? "owed" : debt.status,
    tone: { kept: "good", broken: "bad" }[debt.status],
    words: `promise ${debt.promise_id} to ${debt.creditor}: ${promiseWords(debt)}`,
    detail: debt.status !== "kept" && debt.repaid + debt.delivered > 0 && `${number(debt.repaid + debt.delivered)} of it has come`,
  }));
  return [...underHeading("Pools", pooled), ...underHeading("The orchestrator's promises", debts)];
}

function conversation(facts, hidden) {
  const messages = (hidden ?? facts).talks.messages;
  const said = (phase, turn) => messages.filter((each) => each.phase === phase && each.turn === turn).map((each) => messageLine(each, facts));
  const turns = Array.from({ length: facts.talks.turns }, (_, turn) => {
    const entries = shownEntries(facts).filter((entry) => entry.turn === turn).map((entry) => entryLine(entry, hidden));
    const lines = [...said("propose", turn), ...(entries.length ? entries : [{ words: "nothing is proposed" }]), ...said("respond", turn)];
    return underHeading(`Turn ${turn + 1}${turn ? "" : budgetWords(facts)}`, lines);
  });
  return [...underHeading("As the round opens", [...openingLines(facts, hidden), ...said("publish", 0)]), ...turns.flat(), ...closingLines(facts, hidden)];
}
