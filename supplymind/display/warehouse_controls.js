// A warehouse's move: what it publishes, and how it answers. The form starts from what its script would do.

const REPORTED = { waiting: "waiting", expiring: "expiring", expected: "forecast" }; // with the true need of each
const goodsOf = ({ rules }) => [...Object.keys(rules.skus), ...(rules.loans_on ? [DRIVERS] : [])];

function ownStock({ warehouses, agent }, sku) {
  const site = warehouses[agent];
  return sku === DRIVERS ? Math.max(0, site.free_drivers - site.borrowed_drivers) : site.stock[sku].units;
}

function publishTable(observation, action) {
  const reported = Object.entries(REPORTED).filter(([field]) => field !== "expected" || observation.rules.forecast_rounds);
  const rows = goodsOf(observation).map((sku) => {
    const offer = action.offers?.find((each) => each.sku === sku), request = action.requests?.find((each) => each.sku === sku);
    const cell = (input, name) => html("td", {}, named(input, `${sku}: ${name}`));
    const reports = reported.map(([field, truth]) =>
      sku === DRIVERS ? html("td") : cell(amount(field, action.reports[sku][field], { "data-truth": observation.needs[sku][truth] }), field),
    );
    return html(
      "tr",
      { "data-good": sku },
      html("th", {}, sku),
      reports,
      cell(amount("request", request?.units ?? 0), "request"),
      cell(amount("offer", offer?.units ?? 0, { max: ownStock(observation, sku) }), "offer"),
      cell(money("ask", offer?.ask ?? bookPrice(observation, sku)), "price of a unit"),
    );
  });
  const truthful = button("Report the truth", () => {
    for (const input of part("controls").querySelectorAll("[data-truth]")) input.value = input.dataset.truth;
  });
  return [table(["", ...reported.map(([field]) => field), "request", "offer", "at"], rows), html("div", { class: "row small" }, truthful, hint("A report may say anything. An offer is binding."))];
}

function proposalWords(observation, { kind, target, sku, units, compensation, promise, members, terms, founder, note }) {
  if (kind === "invitation") return `${founder ?? "The orchestrator"} invites you into a coalition of ${members.join(", ")} for ${units} rounds${terms ? `, ${termsWords(terms)}` : ""}.${note ? ` “${note}”` : ""}`;
  const need = sku === DRIVERS ? "" : `, and ${observation.needs[sku].waiting} waiting`;
  const price = `${number(compensation, 2)}${promise ? ` and a promise of ${promiseWords(promise)}` : ""}`;
  return `${kind === "loan" ? "Lend" : "Give"} ${units} ${sku} to ${target} for ${price}? Book price: ${number(units * bookPrice(observation, sku))}. You have ${ownStock(observation, sku)}${need}.`;
}

function replyRow(observation, entry, reply) {
  const refusals = entry.kind === "invitation" ? [] : [["price_too_low", "No: too cheap"], ["needed_here", "No: I need it"]];
  if (entry.kind !== "invitation" && observation.talks?.rules.turns_on) refusals.push(["out_of_patience", "No, and stop asking this round"]);
  const answer = choice("answer", [["yes", "Yes"], ["declined", "No"], ...refusals], reply?.accept ? "yes" : refusals.some(([reason]) => reason === reply?.reason) ? reply.reason : "declined");
  const counter = labelled("I would take", amount("counter_price", reply?.counter_price, { step: "any", required: null, placeholder: "–" }));
  (answer.oninput = () => showPart(counter, answer.value === "price_too_low"))();
  return html("div", { class: "row entry", "data-proposal": entry.proposal_id }, proposalWords(observation, entry), named(answer, "answer"), counter);
}

function warehouseMove(observation, action) {
  const publishing = observation.phase === "publish", allied = observation.warehouses[observation.agent].coalition_id != null;
  const replies = observation.proposals.map((entry) => replyRow(observation, entry, action.replies?.find(({ proposal_id: id }) => id === entry.proposal_id)));
  const kinds = [publishing && observation.talks?.rules.pools_on && "coalition_notes", observation.talks?.rules.messages_on && "messages"].filter(Boolean);
  return [
    publishing ? publishTable(observation, action) : [replies.length ? replies : hint("Nothing is asked of you."), html("div", { id: "replies" })],
    !publishing && allied && html("label", { class: "hint" }, tick("leave_coalition", action.leave_coalition), "Leave my coalition"),
    entryList(observation, action, kinds),
    rulesNote(
      "Each round you publish a report, offers and requests. The orchestrator reads everyone's, and then asks sites to give stock or drivers to others, for a price. You answer what it asks of you.",
      "You earn the value of the orders that you serve and what you are paid. You lose by orders that expire or are late, by storage and waste, and you pay the book price of each unit that you are sent.",
      "Your true orders are secret, but what you serve and lose is public, so an orchestrator can learn whom to believe.",
      ...(kinds.includes("messages") ? [`To be sent goods in time for your orders ${noticeWords(observation)}, write to the orchestrator and tell of coming demand.`] : []),
    ),
  ];
}

function readWarehouseMove(element) {
  const lists = part("rows").dataset.lists.split(" ").filter(Boolean), action = { ...Object.fromEntries(lists.map((kind) => [kind, []])), ...readEntries(element) };
  if (part("replies")) {
    const replies = [...element.querySelectorAll("[data-proposal]")].map((row) => {
      const { answer, counter_price: counter } = fieldsOf(row.querySelectorAll("[name]")), accept = answer === "yes";
      return { proposal_id: Number(row.dataset.proposal), accept, ...(!accept && { reason: answer, counter_price: counter }) };
    });
    return { ...action, replies, leave_coalition: inputOf(element, "leave_coalition")?.checked };
  }
  const goods = [...element.querySelectorAll("[data-good]")].map((row) => ({ sku: row.dataset.good, ...fieldsOf(row.querySelectorAll("[name]")) }));
  return {
    ...action,
    reports: Object.fromEntries(goods.filter(({ sku }) => sku !== DRIVERS).map(({ sku, waiting, expiring, expected }) => [sku, { waiting, expiring, expected }])),
    offers: goods.filter(({ offer }) => offer).map(({ sku, offer, ask }) => ({ sku, units: offer, ask })),
    requests: goods.filter(({ request }) => request).map(({ sku, request }) => ({ sku, units: request })),
  };
}

function secretsTable(observation) {
  const { needs, talks } = observation, skus = Object.keys(needs), insight = talks?.insight;
  const row = (name, figure) => html("tr", {}, html("th", {}, name), skus.map((sku) => html("td", {}, String(figure(sku)))));
  const shortage = (sku) => needs[sku].waiting > ownStock(observation, sku);
  const waiting = html("tr", {}, html("th", {}, "waiting (expiring now)"), skus.map((sku) => html("td", { class: shortage(sku) ? "bad" : null }, `${needs[sku].waiting} (${needs[sku].expiring})`)));
  const soon = observation.rules.forecast_rounds > 0 && row("expected soon", (sku) => needs[sku].forecast);
  const coming = insight && talks.rules.messages_on && row(`orders ${noticeWords(observation)}`, (sku) => insight.demand[sku]);
  const tips = Object.entries(insight?.tips ?? {}).map(([site, tip]) => `${site} takes ${number(tip.price)} × the book price and adds ${number(tip.honesty)} to its reports`);
  return [
    table(["Only you know", ...skus], [row("in stock", (sku) => ownStock(observation, sku)), waiting, soon, coming]),
    insight?.outage_in && hint(`Your supplier will be down in ${insight.outage_in} rounds.`),
    tips.length > 0 && hint(`Your drivers have heard that ${tips.join("; ")}.`),
  ];
}
