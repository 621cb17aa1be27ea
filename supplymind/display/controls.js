// The orchestrator's proposal: a row for each entry.

// By list of the action: what its button says, the rule that switches it on, and its fields with their labels.
const ENTRY_KINDS = {
  central_replenishments: ["Send from the depot", null, { units: "", sku: "", to_warehouse: "to" }],
  central_procurements: ["Buy for the depot", "procurement_on", { units: "", sku: "" }],
  offer_matches: ["Match an offer", null, { units: "", offer_signal_id: "from", request_signal_id: "for" }],
  inventory_transfers: ["Ask for stock", null, { units: "", sku: "", from_warehouse: "from", to_warehouse: "to", compensation: "paying" }],
  driver_loans: ["Ask for drivers", "loans_on", { driver_count: "", from_warehouse: "from", to_warehouse: "to", compensation: "paying" }],
  deferrals: ["Defer orders", "deferrals_on", { sku: "", warehouse_id: "at" }],
  coalition_notes: ["Invite to a coalition", "coalitions_on", { members: "", rounds: "rounds", note: "note" }],
};

const signalWords = ({ warehouse_id: site, units, sku, ask }) => `${site}: ${units} ${sku}${ask == null ? "" : ` at ${number(ask)}`}`;

function entryInput(observation, name, value) {
  const sites = Object.keys(observation.warehouses);
  const signals = (posted) => posted.map((signal) => [signal.signal_id, signalWords(signal)]);
  if (name === "members") {
    const member = (site) => html("input", { type: "checkbox", name, value: site, checked: value?.includes(site) ? "" : null });
    return sites.map((site) => html("label", {}, member(site), site));
  }
  if (name === "note") return html("input", { name, value, maxlength: 500 });
  if (name === "compensation") return amount(name, value ?? 0, { step: "any" });
  if (name === "sku") return choice(name, Object.keys(observation.rules.skus), value);
  if (name === "offer_signal_id") return choice(name, signals(observation.offers), value);
  if (name === "request_signal_id") return choice(name, signals(observation.requests), value);
  if (name.includes("warehouse")) return choice(name, sites, value ?? sites.at(name === "to_warehouse" ? -1 : 0));
  return amount(name, value ?? 1, { min: 1 });
}

function entryRow(observation, kind, entry) {
  const [words, , fields] = ENTRY_KINDS[kind], remove = html("button", { type: "button", "aria-label": "Remove" }, "✕");
  const inputs = Object.entries(fields).map(([name, before]) => {
    const input = entryInput(observation, name, entry[name]);
    if (Array.isArray(input)) return input;
    return before ? labelled(before, input) : filled(input, { "aria-label": spaced(name) }, []);
  });
  const row = html("div", { class: "row entry small", "data-kind": kind }, html("b", {}, words), inputs, remove);
  remove.onclick = () => row.remove();
  return row;
}

controls.build = (observation, action) => {
  const { rules, budget, offers, requests } = observation, kinds = Object.keys(ENTRY_KINDS);
  const rows = html("div", {}, kinds.map((kind) => (action[kind] ?? []).map((entry) => entryRow(observation, kind, entry))));
  const adders = Object.entries(ENTRY_KINDS).map(([kind, [words, rule]]) => {
    if ((rule && !rules[rule]) || (kind === "offer_matches" && !(offers.length && requests.length))) return null;
    const button = html("button", { type: "button" }, `+ ${words}`);
    button.onclick = () => rows.append(entryRow(observation, kind, {}));
    return button;
  });
  const prices = Object.entries(rules.skus).map(([sku, facts]) => `${sku} ${number(facts.book_price)}`);
  const posted = (name, signals) => html("details", {}, html("summary", {}, `${name} (${signals.length})`), signals.map((signal) => hint(signalWords(signal))));
  return [
    hint(
      `Rounds left: ${observation.total_rounds - observation.round}. Budget: ${budget == null ? "unlimited" : number(budget)}. `,
      `Free trucks: ${observation.depot.free_trucks}, of ${rules.truck_load} units each. At most ${rules.deals_per_round} deals a round. `,
      `Book prices: ${prices.join(", ")}.`,
    ),
    rows,
    html("div", { class: "row small" }, adders),
    posted("Offers", offers),
    posted("Requests", requests),
    rulesNote(
      "Earn the most for the whole network: served orders pay, and lost or late ones, transport, storage and waste cost.",
      "A matched offer is binding. Any other deal can be refused, by a warehouse whose personality is hidden and whose reports may be distorted.",
      `What you pay is a total, and comes from the budget. An illegal entry costs ${number(rules.invalid_action_penalty)}.`,
    ),
  ];
};

controls.read = (element) => {
  const action = {};
  for (const row of element.querySelectorAll(".entry")) {
    const entry = {};
    for (const { name, type, value, checked } of row.querySelectorAll("[name]")) {
      if (type === "checkbox") entry[name] = [...(entry[name] ?? []), ...(checked ? [value] : [])];
      else entry[name] = type === "number" ? Number(value) : value;
    }
    (action[row.dataset.kind] ??= []).push(entry);
  }
  return action;
};
