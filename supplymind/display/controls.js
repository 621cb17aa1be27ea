// The orchestrator's proposal, and what the page shows in either seat.

const sitesOf = (observation) => Object.keys(observation.warehouses);
const skuChoice = (observation, sku) => named(choice("sku", Object.keys(observation.rules.skus), sku), "SKU");
const siteChoice = (observation, words, name, site, otherwise = 0) => labelled(words, choice(name, sitesOf(observation), site ?? sitesOf(observation).at(otherwise)));
const signalWords = ({ warehouse_id: site, units, sku, ask }) => `${site}: ${units} ${sku}${ask == null ? "" : ` at ${number(ask)}`}`;
const fits = (offer, request) => offer.sku === request.sku && offer.warehouse_id !== request.warehouse_id;
const unspent = ({ talks, budget, rules, depot }) => talks?.unspent ?? { budget, deals: rules.deals_per_round, capacity: rules.transfer_capacity, trucks: depot.free_trucks };

// Those that fit a request and the budget, the cheapest first. One that a policy has chosen is listed anyway.
function matchable(observation, chosen = null) {
  const { offers, requests, rules } = observation, budget = unspent(observation).budget ?? Infinity;
  const legal = (offer) => offer.ask <= budget && (offer.sku !== DRIVERS || rules.loans_on) && requests.some((request) => fits(offer, request));
  return offers.filter((offer) => legal(offer) || offer.signal_id === chosen).toSorted((a, b) => a.ask - b.ask);
}

// The price follows the book's until the person names one.
function dealKind(words, units, goods, possible) {
  return {
    words,
    possible,
    title: "The giver may refuse. What you pay is a total, from your budget.",
    inputs: (observation, entry) => [
      count(units, entry[units]),
      goods(observation, entry.sku),
      siteChoice(observation, "from", "from_warehouse", entry.from_warehouse),
      siteChoice(observation, "to", "to_warehouse", entry.to_warehouse, -1),
      labelled("paying", filled(money("compensation", entry.compensation), { "data-own": entry.compensation == null ? null : "" })),
      html("small"),
      promiseInputs(observation, entry.promise),
    ],
    follow: (observation, row, edited) => {
      const price = inputOf(row, "compensation"), [from, to] = [inputOf(row, "from_warehouse"), inputOf(row, "to_warehouse")];
      if (edited === "compensation") price.dataset.own = "";
      if (!("own" in price.dataset)) price.value = cents(inputOf(row, units).value * bookPrice(observation, inputOf(row, "sku")?.value ?? DRIVERS));
      const rounds = observation.rules.routes[from.value]?.[to.value]?.rounds;
      row.querySelector("small").textContent = rounds == null || from.value === to.value ? "" : rounds ? `arrives in round ${observation.round + rounds}` : "arrives at once";
      to.setCustomValidity(from.value === to.value ? "A warehouse cannot give to itself." : "");
    },
  };
}

Object.assign(ENTRY_KINDS, {
  central_replenishments: {
    words: "Send from the depot",
    title: "Takes a truck, and none of your budget.",
    possible: () => true,
    inputs: (observation, entry) => [count("units", entry.units, { max: observation.rules.truck_load }), skuChoice(observation, entry.sku), siteChoice(observation, "to", "to_warehouse", entry.to_warehouse, -1)],
  },
  central_procurements: {
    words: "Buy for the depot",
    title: "Dear and slow, but adds stock to the network.",
    possible: ({ rules }) => rules.procurement_on,
    inputs: (observation, entry) => [count("units", entry.units, { max: observation.rules.procurement_cap }), skuChoice(observation, entry.sku)],
  },
  offer_matches: {
    words: "Match an offer",
    title: "An offer is binding: it cannot be refused.",
    possible: (observation) => matchable(observation).length > 0,
    inputs: (observation, entry) => [
      count("units", entry.units),
      labelled("from", choice("offer_signal_id", matchable(observation, entry.offer_signal_id).map((offer) => [offer.signal_id, signalWords(offer)]), entry.offer_signal_id)),
      labelled("for", choice("request_signal_id", entry.request_signal_id ? [entry.request_signal_id] : [])),
    ],
    follow: ({ offers, requests }, row) => {
      const offer = offers.find(({ signal_id: id }) => id === inputOf(row, "offer_signal_id").value), target = inputOf(row, "request_signal_id");
      const fitting = requests.filter((request) => fits(offer, request)), request = fitting.find(({ signal_id: id }) => id === target.value) ?? fitting[0];
      withOptions(target, fitting.map((each) => [each.signal_id, signalWords(each)]), request.signal_id);
      inputOf(row, "units").max = Math.min(offer.units, request.units);
    },
  },
  inventory_transfers: dealKind("Ask for stock", "units", skuChoice, () => true),
  driver_loans: dealKind("Ask for drivers", "driver_count", () => null, ({ rules }) => rules.loans_on),
  deferrals: {
    words: "Defer orders",
    title: "Orders that would expire now wait one more round, at a penalty.",
    possible: ({ rules }) => rules.deferrals_on,
    inputs: (observation, entry) => [skuChoice(observation, entry.sku), siteChoice(observation, "at", "warehouse_id", entry.warehouse_id)],
  },
  coalition_notes: {
    words: "Invite to a coalition",
    title: "Members help each other more cheaply.",
    possible: ({ rules }) => rules.coalitions_on,
    inputs: (observation, { members, rounds, note, terms }) => [
      ticks("members", sitesOf(observation).filter((site) => site !== observation.agent), members),
      labelled("for rounds", count("rounds", rounds ?? observation.rules.longest_coalition, { max: observation.rules.longest_coalition })),
      termsInputs(observation, terms),
      html("input", { type: "text", name: "note", value: note, maxlength: 500, placeholder: "a note", "aria-label": "note" }),
    ],
  },
});
const PROPOSAL_KINDS = ["inventory_transfers", "offer_matches", "central_replenishments", "central_procurements", "driver_loans", "deferrals", "coalition_notes", "messages", "repayments"];

// What two clicks on the board propose: as much as the receiver says it lacks and the giver seems to spare.
function dealBetween(observation, sku, giver, receiver) {
  const { warehouses, depot, rules } = observation, left = unspent(observation), shelf = warehouses[receiver].stock[sku];
  const within = (...limits) => Math.max(1, Math.min(shelf ? shelf.reported_waiting + (announced(observation, receiver, sku) ?? 0) - shelf.units - shelf.inbound - agreed(observation, receiver, sku) : 1, ...limits));
  if (giver === DEPOT) return ["central_replenishments", { sku, to_warehouse: receiver, units: within(depot.stock[sku].units, rules.truck_load) }];
  const ends = { from_warehouse: giver, to_warehouse: receiver }, source = warehouses[giver].stock[sku];
  if (!source) return ["driver_loans", ends];
  const affordable = Math.floor((left.budget ?? Infinity) / bookPrice(observation, sku));
  return ["inventory_transfers", { ...ends, sku, units: within(source.units - source.reported_waiting + agreed(observation, giver, sku), left.capacity, affordable) }];
}

function composeByClicks(observation, board) {
  let picked = null;
  for (const cell of board.querySelectorAll("[data-site]")) {
    cell.tabIndex = 0;
    cell.onkeydown = ({ key }) => key === "Enter" && cell.click();
    cell.onclick = () => {
      const { site, sku } = cell.dataset, giver = picked, completes = giver && giver !== cell && giver.dataset.sku === sku && site !== DEPOT;
      giver?.classList.remove("picked");
      picked = completes || giver === cell ? null : cell;
      picked?.classList.add("picked");
      if (completes && !part("step").disabled) addEntry(observation, ...dealBetween(observation, sku, giver.dataset.site, site));
    };
  }
  return board;
}

// What the rows use of the round's limits, since an entry past one is illegal.
function showTally(observation, tally, rows) {
  const action = readEntries(rows), left = unspent(observation), list = (kind) => action[kind] ?? [];
  const offerOf = ({ offer_signal_id: id }) => observation.offers.find(({ signal_id: each }) => each === id);
  const owed = ({ promise_id: id }) => moneyDebts(observation).filter((debt) => debt.promise_id === id).map((debt) => debt.payment - debt.repaid)[0] ?? 0;
  const asked = [...list("inventory_transfers"), ...list("driver_loans")], matches = list("offer_matches");
  const cost = sum([...asked.map((deal) => deal.compensation ?? 0), ...matches.map((match) => match.units * offerOf(match).ask), ...list("repayments").map((each) => each.amount ?? owed(each))]);
  const moved = [...list("inventory_transfers"), ...matches.filter((match) => offerOf(match).sku !== DRIVERS)];
  const load = sum(moved.map(({ units }) => units)) + observation.rules.invitation_load * sum(list("coalition_notes").map(({ members }) => members.length));
  const uses = [["budget", cost, left.budget], ["deals", asked.length + matches.length, left.deals], ["capacity", load, left.capacity], ["trucks", list("central_replenishments").length, left.trucks]];
  tally.replaceChildren("This uses: ", ...uses.map(([name, used, limit], index) =>
    html("span", { class: limit != null && used > limit + 1e-6 ? "warning" : null }, `${index ? ", " : ""}${name} ${number(used || 0)} of ${limit == null ? "any" : number(limit)}`),
  ));
}

function orchestratorMove(observation, action) {
  const { rules, offers, requests } = observation, tally = hint(), [rows, adders] = entryList(observation, action, PROPOSAL_KINDS);
  (rows.oninput = () => showTally(observation, tally, rows))();
  const posted = (name, signals) => folded(name, `${name} (${signals.length})`, signals.map((signal) => hint(signalWords(signal))));
  return [
    tally,
    keepTalking(observation, action),
    counterButtons(observation),
    rows,
    adders,
    posted("Offers", offers),
    posted("Requests", requests),
    rulesNote(
      "Served orders pay. Lost or late ones, transport, storage and waste cost. What you pay a warehouse comes from your budget, and does not lower the reward.",
      `A matched offer is binding; any other deal can be refused. A price is fair from ${number(100 * rules.fair_share, 0)}% of the book price. Sites remember fair deals, and lowballs too.`,
      `Goods reach a neighbour on the map in time for this round's orders; farther sites and the depot's trucks take longer. The budget grows by ${number(rules.budget_income)} a round. An illegal entry costs ${number(rules.invalid_action_penalty)}.`,
      ...(observation.talks ? ["A promise counts for what your word has been worth. Keep one of money by repaying it, and one of goods by having them sent there in time."] : []),
      ...(observation.talks?.rules.messages_on ? [`A site may announce the orders that it will get ${noticeWords(observation)}. Some lie: what they then serve and lose shows who.`] : []),
    ),
  ];
}

controls.mainRole = "orchestrator";
controls.mainPolicy = "adaptive"; // the baseline never asks a warehouse for anything

controls.goal = (observation, description, partners) =>
  isWarehouse(observation)
    ? `You run ${observation.agent}, and only your own profit counts: serve your orders, get stock when you are short, and be paid for what you give. The orchestrator (${partners[ORCHESTRATOR]}) moves stock between sites by what they report. Your form starts from what a scripted warehouse would do; you are graded against it.`
    : "You are the orchestrator: get stock from warehouses that have it to those that need it, so that the most orders are served. They may exaggerate their needs and refuse your price, and each has a hidden character. You are graded against a simple policy (0) and a planner that knows the future (1).";

controls.prompt = ({ round, total_rounds: rounds, phase, talks }) => {
  const turn = talks?.rules.turns_on && phase !== "publish" ? `, turn ${talks.turn + 1} of ${talks.rules.most_turns}` : "";
  return `Round ${round} of 0–${rounds - 1}${turn}: ${{ publish: "what do you tell the others?", propose: "your proposal", respond: "your answers" }[phase]}`;
};

controls.stepWords = (element) => {
  if (element.querySelector("[data-good]")) return "Publish";
  if (part("replies")) return "Answer";
  return inputOf(element, "keep_talking")?.checked ? "Propose and listen" : "Play this move";
};

controls.board = (observation) => {
  const board = boardTable(observation), reading = "Cells show stock / orders said to be waiting: red is short, green has more than it expects to need.";
  if (!isWarehouse(observation)) return [hint(`${reading} `, html("b", {}, "Click a giver's cell, then a receiver's in the same column"), ", to draft a deal."), composeByClicks(observation, board), talkNotes(observation)];
  return [hint(observation.phase === "publish" ? "Everyone sees every site's stock." : reading), secretsTable(observation), html("h3", {}, "The network"), board, talkNotes(observation)];
};

controls.build = (observation, action) => (isWarehouse(observation) ? warehouseMove : orchestratorMove)(observation, action);

controls.read = (element) => {
  if (element.querySelector("[data-good], #replies")) return readWarehouseMove(element);
  return { ...readEntries(element), ...(inputOf(element, "keep_talking")?.checked && { keep_talking: true }) };
};
