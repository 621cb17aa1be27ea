// What a person needs to bargain: messages, promises, terms and counter prices.

const TOPICS = { price: "a site's price", honesty: "a site's honesty", spare: "spare stock", demand: "coming demand", outage: "an outage" };
const AMOUNTS = { price: "× book price", honesty: "added to reports (0.5 is half)", spare: "units", demand: "units", outage: "rounds from now", payment: "in money", help: "in goods" };

const lastDue = ({ round, total_rounds: rounds, talks }) => Math.min(round + talks.rules.longest_promise, rounds - 1);
const mayPromise = (observation) => observation.talks?.rules.promises_on && lastDue(observation) > observation.round;
const dueInput = (observation, name, value) => amount(name, value ?? Math.min(observation.round + 2, lastDue(observation)), { min: observation.round + 1, max: lastDue(observation) });
const penaltyWords = ({ talks: { rules } }) => rules.promise_penalty && `Each 1 that is not kept costs ${number(rules.promise_penalty)} in reward.`;
const noticeWords = ({ talks: { rules } }) => `in the next ${rules.notice_rounds === 1 ? "round" : `${rules.notice_rounds} rounds`}`;
const moneyDebts = (observation) => debtsOf(observation).filter((debt) => debt.status === "open" && debt.payment - debt.repaid > 0.005);

// What an earlier turn has repaid reaches the promise itself only when the round ends.
function debtsOf({ talks, feedback }) {
  const repayments = talks?.turn && feedback ? feedback.answers.filter(({ kind, status }) => kind === "repayment" && status === "accepted") : [];
  const paidNow = ({ promise_id: id }) => sum(repayments.filter(({ units }) => units === id).map(({ compensation }) => compensation));
  return talks?.promises.map((debt) => ({ ...debt, repaid: debt.repaid + paidNow(debt) })) ?? [];
}

function debtWords({ status, payment, help, repaid, delivered }) {
  if (status !== "open") return status;
  return !help && payment - repaid <= 0.005 ? "repaid" : `${number(repaid + delivered)} so far`;
}

function promiseInputs(observation, promise) {
  if (!mayPromise(observation)) return [];
  const fields = html("span", { class: "row" }, labelled("I promise to pay", money("promise.payment", promise?.payment ?? 0)), labelled("and goods worth", money("promise.help", promise?.help ?? 0)), labelled("by round", dueInput(observation, "promise.due", promise?.due)), penaltyWords(observation));
  const opener = button("+ a promise", () => (showPart(fields, true), opener.remove()), { title: "Pay with your word: it is worth what your earlier promises were." });
  showPart(fields, Boolean(promise));
  return [!promise && opener, fields];
}

function termsInputs({ talks }, terms) {
  if (!talks?.rules.pools_on) return [];
  return [
    labelled("pooling", choice("terms.rule", [["spare", "spare stock"], ["all", "all stock"]], terms?.rule)),
    labelled("giver's share", amount("terms.split", terms?.split ?? 0.4, { max: 1, step: "any" })),
    html("label", {}, tick("terms.closed", terms?.closed), "closed to outsiders"),
  ];
}

// Only those that this seat may make.
function speechActs(observation) {
  const own = isWarehouse(observation), topics = Object.entries(TOPICS), stated = own ? topics : topics.slice(0, 2);
  const promises = own ? [["spare", "to offer stock next round"]] : mayPromise(observation) ? [["payment", "to pay"], ["help", "to send goods"]] : [];
  const acts = (kind, words, list) => list.map(([topic, about]) => [`${kind} ${topic}`, `${words} ${about}`]);
  return [...acts("question", "ask about", topics), ...acts("claim", "tell of", stated), ...acts("warning", "warn of", stated), ...acts("promise", "promise", promises), ["words", "words alone (scripts ignore them)"]];
}

ENTRY_KINDS.messages = {
  words: "Write",
  title: "Ask, tell, warn or promise. Answers need not be true.",
  possible: ({ talks }) => talks?.rules.messages_on,
  inputs: (observation, { to, text, act }) => {
    const sites = Object.keys(observation.warehouses), others = [ORCHESTRATOR, ...sites].filter((seat) => seat !== observation.agent);
    const addressees = new Map([...others.map((seat) => [JSON.stringify([seat]), seat]), ['["all"]', "everyone"]]);
    if (to && !addressees.has(JSON.stringify(to))) addressees.set(JSON.stringify(to), to.length > 2 ? `${to.length} seats` : to.join(", "));
    return [
      labelled("to", choice("to", [...addressees], JSON.stringify(to))),
      named(choice("speech", speechActs(observation), act ? `${act.kind} ${act.topic}` : to && "words"), "what it does"),
      labelled("of", filled(choice("act.about", sites, act?.about), { "data-own": act?.about ? "" : null })),
      labelled("of", choice("act.sku", Object.keys(observation.rules.skus), act?.sku)),
      html("label", {}, money("act.amount", act?.amount ?? 1), html("span")),
      mayPromise(observation) && labelled("by round", dueInput(observation, "act.due", act?.due)),
      html("input", { type: "text", name: "text", value: text, maxlength: observation.talks.rules.longest_message, placeholder: "your own words, if you like", "aria-label": "text" }),
    ];
  },
  follow: (observation, row, edited) => {
    // The subject follows the addressee until the person names one.
    const about = inputOf(row, "act.about"), [addressee] = JSON.parse(inputOf(row, "to").value);
    if (edited === "act.about") about.dataset.own = "";
    if (!("own" in about.dataset) && addressee in observation.warehouses) about.value = addressee;
    const [kind, topic] = inputOf(row, "speech").value.split(" ");
    const wanted = { about: ["price", "honesty"].includes(topic), sku: ["spare", "demand"].includes(topic), amount: topic && kind !== "question", due: ["payment", "help"].includes(topic) };
    for (const [name, shown] of Object.entries(wanted)) if (inputOf(row, `act.${name}`)) showPart(inputOf(row, `act.${name}`).parentNode, Boolean(shown));
    inputOf(row, "act.amount").nextSibling.textContent = ` ${AMOUNTS[topic] ?? ""}`;
    inputOf(row, "text").required = !topic;
  },
  finish: ({ to, speech, act, text }) => {
    const [kind, topic] = speech.split(" ");
    return { to: JSON.parse(to), text, act: topic && { kind, topic, ...act } };
  },
};

ENTRY_KINDS.repayments = {
  words: "Repay",
  possible: (observation) => moneyDebts(observation).length > 0,
  inputs: (observation, { promise_id: id, amount: paid }) => [
    named(choice("promise_id", moneyDebts(observation).map((debt) => [String(debt.promise_id), `${debt.creditor}: ${number(debt.payment - debt.repaid)} by round ${debt.due}`]), String(id)), "promise"),
    labelled("with", amount("amount", paid, { step: "any", required: null, placeholder: "all" })),
  ],
  finish: (entry) => ({ ...entry, promise_id: Number(entry.promise_id) }),
};

// A refusal of this round that named a price can be taken up with one click.
function counterButtons(observation) {
  const { talks, feedback } = observation;
  const countered = talks?.turn ? feedback.answers.filter((entry) => entry.turn === talks.turn - 1 && entry.counter_price && !talks.walked_out.includes(entry.source)) : [];
  return html("div", { class: "row small" }, countered.map(({ kind, source, target, sku, units, counter_price: price, promise }) => {
    const deal = { from_warehouse: source, to_warehouse: target, sku, units, driver_count: units, compensation: price, promise };
    const words = `${source} would take ${number(price, 2)} for ${units} ${sku}${price > (talks.unspent.budget ?? Infinity) ? ", which is over your budget" : ""}: take it up`;
    return button(words, ({ target: pressed }) => (pressed.remove(), addEntry(observation, kind === "loan" ? "driver_loans" : "inventory_transfers", deal, false)));
  }));
}

function keepTalking({ talks }, action) {
  if (!talks?.rules.turns_on || talks.turn + 1 >= talks.rules.most_turns) return null;
  return html("label", { class: "hint" }, tick("keep_talking", action.keep_talking), `Hear the answers and bargain on before goods move (costs ${number(talks.rules.turn_cost)})`);
}

function talkNotes(observation) {
  const { talks, agent } = observation;
  if (!talks) return [];
  const who = (seat) => (seat === agent ? "you" : seat), section = (title, lines) => lines.length > 0 && [html("h3", {}, title), lines.map((words) => html("div", { class: "line" }, words))];
  const kept = (said) => (said.kept == null ? "" : said.kept ? " (kept)" : " (broken)");
  return [
    section(`Promises. ${penaltyWords(observation) ?? ""}`.replace(/\. $/, ""), debtsOf(observation).map((debt) => `Promise ${debt.promise_id}, to ${who(debt.creditor)}: ${promiseWords(debt)}; ${debtWords(debt)}`)),
    section("Coalitions proposed", talks.motions.map((motion) => `${who(motion.founder)}: ${motion.members.join(", ")} for ${motion.rounds} rounds, ${termsWords(motion.terms)}`)),
    section("Not delivered", talks.undelivered.map(({ explanation }) => explanation)),
    section("Messages, which need not be true", talks.messages.toReversed().map((said) => `${who(said.sender)} to ${said.to.length > 2 ? "several" : said.to.map(who).join(", ")}: “${said.text}”${kept(said)}`)),
  ];
}
