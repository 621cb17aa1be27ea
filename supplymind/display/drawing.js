// The network: each site's stock against its report, the round's deals, and the coalitions.

const ORCHESTRATOR = "central_orchestrator", DEPOT = "central_depot", MOST_AT_FULL_SIZE = 10, MOST_SKUS_DRAWN = 8;
const MAP = { left: 12, top: 24, width: WIDTH - 24, height: HEIGHT - 96 };
const ALLIANCES = ["#d9a400", "#d0589b", "#2fa7c4", "#6aa832", "#8a6fdf"], ALLIANCE_TINT = 0.6;
const DETAILED_FROM = 0.95; // of a card's full size. A smaller card keeps only the words that can be read.
const PERSONALITIES = new Map(
  Object.entries({
    cooperative: GOOD, risk_averse: "#2f6fb0", selfish: BAD, opportunistic: "#b96a00", guarded: MUTED, "ships freely": MUTED,
    friend: "#1b9e8a", beggar: "#9c5fb5", patrician: "#5b5fc7", braggart: "#8c564b",
    haggler: "#7c8f1e", turncoat: "#e07b39", convert: "#17a5c9", shark: "#c2185b", wolf: "#9c5fb5", hoarder: "#7c8f1e",
  }),
);
const allianceColour = (id) => ALLIANCES[id % ALLIANCES.length];
const personalityColour = (name) => PERSONALITIES.get(name) ?? colour(sum([...name].map((letter) => letter.codePointAt(0))));
const spaced = (name) => name.replaceAll("_", " ");
const termsWords = ({ rule, split, closed }) => `pooling ${rule} stock, ${number(100 * split, 0)}% of the gain to the giver${closed ? ", closed to outsiders" : ""}`;
const promiseWords = ({ payment, help, due }) => `${[payment && number(payment), help && `goods worth ${number(help)}`].filter(Boolean).join(" and ")} by round ${due}`;

// The frame has a rough place for each site and the depot, which are stretched to fill the map.
function layoutOf({ sites, places: rough }) {
  const names = [...sites, DEPOT], scale = names.length <= MOST_AT_FULL_SIZE ? 1 : Math.sqrt(9 / names.length);
  const card = { scale, width: 132 * scale, height: 80 * scale };
  const [xs, ys] = [0, 1].map((axis) => spread(rough.map((place) => place[axis])));
  const place = (index) => [MAP.left + card.width / 2 + (MAP.width - card.width) * xs[index], MAP.top + card.height / 2 + (MAP.height - card.height) * ys[index]];
  return { card, places: new Map(names.map((name, index) => [name, place(index)])) };
}

function stockBars(stock, skus, full, needs, detailed = true) {
  if (!stock) return [];
  const step = Math.min(24, 78 / skus.length), height = (units) => 36 * Math.min(1, units / full);
  return skus.map((sku, index) => {
    const { units, reported_waiting: reported } = stock[sku], x = -58 + index * step, truth = needs?.[sku].waiting;
    const said = reported == null ? "" : `, reports ${reported} waiting${truth == null ? "" : `, truly ${truth}`}`;
    return svg(
      "g",
      {},
      tip(`${sku}: ${units} in stock${said}`),
      box(x + 1, -16, step - 4, 36, { fill: "#f1f4f6" }),
      box(x + 1, 20 - height(units), step - 4, height(units), { fill: colour(index), opacity: 0.8 }),
      reported > 0 && box(x - 0.5, 19 - height(reported), step - 1, 2, { fill: INK }),
      truth > 0 && svg("circle", { cx: x + step / 2 - 1, cy: 20 - height(truth), r: 2.8, fill: "white", stroke: INK }),
      detailed && label(x + step / 2 - 1, 32, units, { ...CENTRED, "font-size": skus.length > 5 ? 7 : 11, fill: MUTED }),
    );
  });
}

function chip(y, words, fill, kind, size = 1) {
  const width = 14 + 6.4 * words.length, style = { ...CENTRED, ...BOLD, "font-size": 11, fill: "white" };
  return svg("g", { class: kind, transform: `translate(0 ${y}) scale(${size})` }, box(-width / 2, -8, width, 17, { rx: 8, fill }), label(0, 4, words, style));
}

// `size` is that at which the card is seen, as a share of its full one.
function siteCard(frame, hidden, name, skus, full, size) {
  const site = name === DEPOT ? null : frame.warehouses[name];
  const change = frame.membership_changes.find((each) => each.warehouse_id === name);
  const ally = site?.coalition_id, allied = ally != null, lost = site && sum(Object.values(frame.lost[name]));
  const facts = site
    ? [
        [`${site.free_drivers}/${site.own_drivers} drv`, site.absent_drivers ? BAD : MUTED],
        site.supplier_down && ["outage", BAD],
        lost > 0 && [`lost ${lost}`, BAD],
      ]
    : [frame.depot && [`${frame.depot.free_trucks} trk`, MUTED]]; // a warehouse does not see into the depot
  const type = hidden && (hidden.players?.[name] ?? (site ? hidden.personalities[name] : hidden.depot_reserve ? "guarded" : "ships freely"));
  const edge = { stroke: allied ? allianceColour(ally) : "#9aa7b1", "stroke-width": allied ? 3.5 : 1 };
  const news = change && `${change.change} coalition ${change.coalition_id}`;
  const outline = box(-66, -40, 132, 80, { rx: 8, fill: site ? "white" : "#eef1f4", ...edge, class: allied ? "member" : null });
  const stock = (site ?? frame.depot)?.stock, newsColour = change && (change.change === "defected" ? BAD : allianceColour(change.coalition_id));
  if (size < DETAILED_FROM) {
    const letters = Math.floor(19 * size), worded = letters >= 6, trouble = facts.some((fact) => fact?.[1] === BAD);
    return [
      tip([name, ...facts.filter(Boolean).map(([words]) => words), type && spaced(type), news].filter(Boolean).join(", ")),
      outline,
      worded && label(0, -38 + 12 / size, abridged(name, letters), { ...CENTRED, "font-size": 11.5 / size }),
      svg("g", { transform: "translate(0 15)" }, stockBars(stock, skus, full, hidden?.needs[name], false)),
      trouble && svg("circle", { cx: 44, cy: 18, r: 9, fill: BAD }),
      worded && type && chip(-40 - 7 / size, shortened(spaced(type), letters + 1), personalityColour(type), "personality", 1 / size),
      worded && change && chip(40 + 7 / size, change.change, newsColour, null, 1 / size),
    ];
  }
  return [
    tip(name),
    outline,
    label(-57, -23, abridged(name, 16), BOLD),
    stockBars(stock, skus, full, hidden?.needs[name]),
    facts.filter(Boolean).map(([words, fill], row) => label(61, -5 + 14 * row, words, { ...RIGHT, "font-size": 11, fill })),
    type && chip(-46, shortened(spaced(type), 20), personalityColour(type), "personality"),
    change && chip(47, news, newsColour),
  ];
}

// A key for each colour in use, naming the coalitions that have it.
function coalitionKeys({ coalitions, membership_changes: changes }) {
  const ids = [...new Set([...coalitions, ...changes].map((each) => each.coalition_id))];
  return ALLIANCES.map((fill) => {
    const named = ids.filter((id) => allianceColour(id) === fill), mark = filled(swatch(fill), { opacity: ALLIANCE_TINT, class: "alliance" });
    return named.length > 0 && [mark, `coalition ${named.join(", ")}`];
  });
}

function dealArrows(frame, { places, card }, skus) {
  const inside = (dx, dy) => Math.abs(dx) < card.width / 2 + 4 && Math.abs(dy) < card.height / 2 + 12 * card.scale;
  const bids = frame.entries.filter((entry) => entry.source && entry.target && entry.source !== entry.target && entry.status !== "illegal");
  const isRevised = (bid) => bid.status === "rejected" && bids.some((later) => later.turn > bid.turn && ["source", "target", "sku"].every((key) => later[key] === bid[key]));
  const pooled = (frame.talks?.poolings ?? []).map((each) => ({ ...each, kind: "pooling", status: "pooled" }));
  const moved = (frame.mechanisms?.moves ?? []).map((each) => ({ ...each, kind: "move", status: `by ${each.mechanism}` }));
  const deals = [...bids.filter((bid) => !isRevised(bid)), ...pooled, ...moved];
  return deals.map((deal, index) => {
    const earlier = deals.slice(0, index).filter((d) => d.source === deal.source && d.target === deal.target).length;
    const refused = deal.status === "rejected", drivers = deal.sku === "drivers";
    const amount = `${deal.units}${drivers ? " drv" : ""}`;
    const promised = deal.promise ? ` + ${number(deal.promise.payment + deal.promise.help, 1)} later` : "";
    const isPooled = deal.kind === "pooling", price = ["pooling", "move", "replenishment"].includes(deal.kind) ? "" : ` for ${number(deal.compensation, 1)}${promised}`;
    return arrow(places.get(deal.source), places.get(deal.target), {
      inside,
      bend: 0.12 + 0.2 * earlier,
      along: [0.42, 0.68, 0.2][earlier % 3], // or the words of parallel arrows would cover each other
      stroke: drivers || !skus.includes(deal.sku) ? INK : colour(skus.indexOf(deal.sku)),
      width: refused ? 1.5 : Math.min(7, 1.5 + deal.units * 0.6) * Math.sqrt(card.scale),
      dashed: refused,
      words: card.scale < 1 ? "" : `${refused ? "✕ " : ""}${amount}${isPooled ? " pooled" : price}`,
      title: `${deal.source} to ${deal.target}: ${deal.units} ${deal.sku}${price}, ${deal.explanation ?? deal.status}`,
    });
  });
}

view.draw = (frame, hidden, zoom) => {
  const layout = layoutOf(frame), { places, card } = layout;
  const skus = Object.keys(frame.book_prices).slice(0, MOST_SKUS_DRAWN);
  const shelves = Object.values(frame.warehouses).flatMap((site) => Object.values(site.stock));
  const full = Math.max(8, most(shelves.map((shelf) => Math.max(shelf.units, shelf.reported_waiting))));
  const link = (a, b, stroke, style) => line(...places.get(a), ...places.get(b), stroke, style);
  const bands = frame.coalitions.map(({ coalition_id: id, members }) =>
    svg(
      "g",
      { opacity: 0.2, "stroke-width": 26 * card.scale, class: "coalition" },
      members.flatMap((a, index) => members.slice(0, index).map((b) => link(a, b, allianceColour(id)))),
    ),
  );
  const keys = [
    ...skus.map((sku, index) => [swatch(colour(index)), sku]),
    [swatch(INK), "drivers (drv)"],
    ...coalitionKeys(frame),
    card.scale * zoom < DETAILED_FROM && [svg("circle", { cx: 10, r: 5, fill: BAD }), "losses or outages: zoom in"],
    [dash(FAINT), "road"],
    [dash(MUTED, "4 3"), "refused"],
    [dash(INK), "reported waiting"],
    hidden && [svg("circle", { cx: 10, r: 3.5, fill: "white", stroke: INK }), "truly waiting"],
  ];
  const cards = [...places].map(([name, [x, y]]) =>
    svg(
      "g",
      { transform: `translate(${x} ${y}) scale(${card.scale})`, class: "site" },
      siteCard(frame, hidden, name, skus, full, card.scale * zoom),
    ),
  );
  return [
    bands,
    frame.roads.map(([a, b]) => link(a, b, FAINT, { "stroke-width": 2 })),
    cards,
    dealArrows(frame, layout, skus),
    legend(keys, 12, HEIGHT - 44, WIDTH - 130),
  ];
};
