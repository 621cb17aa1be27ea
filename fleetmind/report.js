// What a Fleetmind report has beside the drawing.

view.secret = "hot zones";

view.charts = ({ rounds }, now) => {
  const over = (field) => rounds.map((round) => round.public[field]);
  const parts = Object.entries({ revenue: 1, missed_penalty: -1, move_cost: -1, invalid_penalty: -1 });
  const rows = parts.map(([field, sign]) => ({
    name: field.replace("_", " "),
    value: sign * over(field)[now],
    total: sign * sum(over(field).slice(0, now + 1)),
  }));
  const busiest = Math.max(1, most(over("zones").flat().map((zone) => zone.visible_orders)));
  const demand = rounds[0].public.zones.map(({ label: name }, index) => ({
    name,
    cells: over("zones").map(({ [index]: zone }) => ({
      fill: colour(0),
      opacity: (0.75 * zone.visible_orders) / busiest,
      mark: zone.visible_orders > zone.courier_count && "✕",
      title: `${zone.visible_orders} orders, ${zone.courier_count} couriers`,
    })),
  }));
  const orders = [
    { name: "served", stroke: GOOD, values: over("served") },
    { name: "missed", stroke: BAD, values: over("missed") },
  ];
  return [barChart("Reward", rows), lineChart("Orders", orders, now), timeline("Demand (✕ too few couriers)", demand, now)];
};
