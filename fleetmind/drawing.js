// The city: couriers against orders in each zone, and the moves between zones.

const COVERED = "#cfe8dc", SHORT = "#f7c9bd", MOST_LABELLED_ZONES = 20;

function zonePlaces(positions, margin) {
  const [ys, xs] = [0, 1].map((axis) => spread(positions.map((position) => -position[axis]))); // a position is (southward, westward)
  const width = WIDTH - 3 * margin - 40, height = HEIGHT - 2 * margin - 70;
  return xs.map((x, index) => [1.5 * margin + 20 + x * width, HEIGHT - 60 - margin - ys[index] * height]);
}

view.draw = (frame, hidden) => {
  const { zones } = frame, radius = Math.min(46, 120 / Math.sqrt(zones.length));
  const spots = zonePlaces(frame.positions, radius + 20);
  const places = new Map(zones.map((zone, index) => [zone.zone_id, spots[index]]));
  const usual = least(zones.map((zone) => zone.reward_per_order));
  const circles = zones.map((zone, index) => {
    const [x, y] = spots[index], { courier_count: couriers, visible_orders: orders } = zone;
    const notes = [
      zone.reward_per_order > usual && `pays ${number(zone.reward_per_order)}`,
      zone.congestion_multiplier !== 1 && `traffic ×${number(zone.congestion_multiplier)}`,
    ].filter(Boolean);
    const hot = hidden?.hot_zones.includes(zone.zone_id);
    return svg(
      "g",
      { class: "zone" },
      tip([`${zone.label}: ${couriers} couriers, ${orders} orders`, ...notes].join(", ")),
      hot && svg("circle", { cx: x, cy: y, r: radius + 5, fill: "none", stroke: colour(1), "stroke-width": 4, class: "hot" }),
      svg("circle", { cx: x, cy: y, r: radius, fill: orders > couriers ? SHORT : COVERED, stroke: MUTED }),
      label(x, y + radius / 6, `${couriers}/${orders}`, { ...CENTRED, ...BOLD, "font-size": radius / 1.9 }),
      zones.length <= MOST_LABELLED_ZONES && [
        label(x, y + radius + 21, shortened(zone.label, 22), { ...CENTRED, ...BOLD, "font-size": 14 }),
        label(x, y + radius + 37, notes.join(", "), { ...CENTRED, fill: MUTED }),
      ],
    );
  });
  const moves = frame.moves.map(({ source, target, couriers }) =>
    arrow(places.get(source), places.get(target), {
      inside: (dx, dy) => Math.hypot(dx, dy) < radius + 4,
      bend: 0.15,
      stroke: colour(0),
      width: Math.min(6, 1 + couriers),
      words: zones.length <= MOST_LABELLED_ZONES ? String(couriers) : "",
      title: `${couriers} from ${source} to ${target}`,
    }),
  );
  const keys = [
    [swatch(COVERED, MUTED), "couriers/orders: covered"],
    [swatch(SHORT, MUTED), "too few couriers"],
    [dash(colour(0)), "couriers moved"],
    hidden && [swatch("white", colour(1)), "the hidden hot zone"],
  ];
  return [circles, moves, legend(keys, 12, HEIGHT - 16, WIDTH - 24)];
};
