// The public board as a table: what each site has, says that it needs, offers and wants.

const signalOf = (signals, site, sku) => signals.find((signal) => signal.warehouse_id === site && signal.sku === sku);
const table = (heads, rows) => html("table", {}, html("thead", {}, html("tr", {}, heads.map((head) => html("th", {}, head)))), html("tbody", {}, rows));
const small = (...words) => html("small", {}, words.flat().filter(Boolean).map((word, index) => [index > 0 && ", ", word]));
// The coming orders that a site has lately told of.
const announced = ({ talks }, site, sku) =>
  talks?.messages.findLast(({ sender, act }) => sender === site && act?.topic === "demand" && act.kind !== "question" && act.sku === sku)?.act.amount;

// What this round's earlier turns have agreed reaches the shelves only when the round ends.
function agreed({ talks, feedback }, site, sku) {
  const deals = talks?.turn && feedback ? feedback.answers.filter((entry) => entry.status === "accepted" && entry.sku === sku && entry.source && entry.target) : [];
  return sum(deals.map(({ source, target, units }) => units * ((target === site) - (source === site))));
}

function shelfCell(observation, name, sku) {
  const site = observation.warehouses[name], shelf = site.stock[sku];
  const offer = signalOf(observation.offers, name, sku), request = signalOf(observation.requests, name, sku);
  const told = announced(observation, name, sku), gained = agreed(observation, name, sku);
  const posted = small(gained && html("b", {}, `${gained > 0 ? "gets" : "gives"} ${Math.abs(gained)}`), told != null && html("b", {}, `announces ${number(told)}`), offer && `offers ${offer.units} at ${number(offer.ask, 1)}`, request && `wants ${request.units}`, shelf?.inbound && `${shelf.inbound} coming`);
  const attributes = { "data-site": name, "data-sku": sku };
  if (!shelf) return html("td", attributes, html("b", {}, String(site.free_drivers)), " free", small(["borrowed", "lent", "absent"].map((why) => site[`${why}_drivers`] && `${site[`${why}_drivers`]} ${why}`)), posted);
  const { units, reported_waiting: waiting, reported_expiring: expiring, reported_expected: expected } = shelf;
  // Until it publishes, a warehouse has no report of this round to read.
  if (observation.phase === "publish") return html("td", attributes, html("b", {}, String(units)), posted);
  const title = `${units} in stock. It says: ${waiting} waiting, ${expiring} of them expiring now${observation.rules.forecast_rounds ? `, ${expected} expected soon` : ""}. Last round it served ${shelf.served} and lost ${shelf.lost}.`;
  const tone = waiting > units ? "bad" : units > waiting + Math.max(expected, told ?? 0) ? "good" : null;
  return html("td", { ...attributes, title, class: tone }, html("b", {}, String(units)), ` / ${waiting}`, shelf.lost > 0 && html("span", { class: "warning" }, ` lost ${shelf.lost}`), posted);
}

function siteRow(observation, name, goods) {
  const site = observation.warehouses[name], record = observation.track_records?.[name];
  const facts = small(
    name === observation.agent && "you",
    site.supplier_down && "outage",
    site.coalition_id != null && `coalition ${site.coalition_id}`,
    observation.talks?.walked_out.includes(name) && "walked out",
    record?.asked && `yes to ${record.accepted} of ${record.asked}`,
  );
  return html("tr", {}, html("th", {}, name, facts), goods.map((sku) => shelfCell(observation, name, sku)));
}

function depotRow({ depot }, goods) {
  const cell = (sku) => {
    const stock = depot.stock[sku];
    return stock ? html("td", { "data-site": DEPOT, "data-sku": sku }, html("b", {}, String(stock.units)), small(stock.inbound && `${stock.inbound} coming`)) : html("td");
  };
  return html("tr", {}, html("th", {}, "depot", small(`free trucks: ${depot.free_trucks}`)), goods.map(cell));
}

function boardTable(observation) {
  const { rules, warehouses, depot } = observation, goods = goodsOf(observation);
  const heads = goods.map((sku) => [sku, small(`book ${number(bookPrice(observation, sku))}`, sku !== DRIVERS && `sells ${number(rules.skus[sku].value)}`)]);
  return table(["", ...heads], [Object.keys(warehouses).map((name) => siteRow(observation, name, goods)), depot && depotRow(observation, goods)]);
}
