// A count of couriers for each zone.

controls.goal = () => "Move couriers between zones to serve as many orders as you can. A move costs money and helps only from the next round, so guess where orders will be. You are graded against a simple policy (0) and the best plan in hindsight (1).";

controls.build = ({ zones, remaining_rounds: left, scenario_info: info }, action) => {
  const wanted = new Map(action.target_allocations.map((entry) => [entry.zone_id, entry.courier_count]));
  const inputs = zones.map((zone) => amount(zone.zone_id, wanted.get(zone.zone_id) ?? 0));
  const tally = hint(), cap = info.max_repositions_per_round;
  const count = () => {
    const counts = inputs.map((input) => Number(input.value)), total = sum(counts);
    const moved = sum(counts.map((couriers, index) => Math.max(0, couriers - zones[index].courier_count)));
    tally.textContent = `${total} of ${info.total_couriers} couriers placed; ${moved} of at most ${cap} moved.`;
    tally.classList.toggle("warning", total !== info.total_couriers || moved > cap);
  };
  for (const input of inputs) input.oninput = count;
  count();
  return [
    hint(`Couriers in each zone from the next round on. Rounds left: ${left}.`),
    html("div", { class: "row" }, zones.map((zone, index) => labelled(zone.label, inputs[index]))),
    tally,
    rulesNote(info.objective_brief, info.episode_brief),
  ];
};

controls.read = (element) => ({
  target_allocations: [...element.querySelectorAll("input")].map(({ name, value }) => ({ zone_id: name, courier_count: Number(value) })),
});
