// An item, and where it goes. A click on the floor puts it there.

controls.read = (element) => {
  const input = (name) => element.querySelector(`[name=${name}]`);
  return { item_id: input("item_id").value, x: Number(input("x").value), y: Number(input("y").value), rotation: input("rotated").checked ? 90 : 0 };
};

controls.goal = (observation, description) => `${description} Choose an item, then click the floor. A placement that does not fit costs a step and a penalty. The layout is scored from 0 to 1.`;
controls.scoreWords = "The score is the layout's own, from 0 to 1.";

// A solid outline shows the move that the form states, and a dashed one follows the pointer.
controls.decorate = (observation) => {
  const form = part("controls"), input = (name) => form.querySelector(`[name=${name}]`);
  const floor = part("drawing").querySelector(`rect[fill="${FLOOR}"]`), plan = floor.parentNode;
  const cell = floor.width.baseVal.value / observation.grid_width, style = { stroke: colour(0), "pointer-events": "none" };
  const stated = svg("rect", { class: "outline", fill: colour(0), "fill-opacity": 0.25, ...style });
  const pointed = svg("rect", { fill: "none", "stroke-dasharray": "5 4", "stroke-width": 2, ...style });
  const trace = (outline, place) => {
    const move = { ...controls.read(form), ...place }, item = observation.unplaced_items.find(({ id }) => id === move.item_id);
    const [width, height] = move.rotation ? [item.height, item.width] : [item.width, item.height];
    plan.append(filled(outline, { x: move.x * cell, y: move.y * cell, width: width * cell, height: height * cell }));
  };
  const cellAt = ({ clientX, clientY }) => {
    const { left, top, width } = floor.getBoundingClientRect(), size = width / observation.grid_width;
    const [x, y] = [clientX - left, clientY - top].map((pixels) => Math.floor(pixels / size));
    return !input("x").matches(":disabled") && x >= 0 && y >= 0 && x < observation.grid_width && y < observation.grid_height && { x, y };
  };
  form.oninput = () => trace(stated);
  plan.onpointermove = (event) => (cellAt(event) ? trace(pointed, cellAt(event)) : pointed.remove());
  plan.onpointerleave = () => pointed.remove();
  plan.onclick = (event) => {
    const place = cellAt(event);
    if (!place) return;
    [input("x").value, input("y").value] = [place.x, place.y];
    part("move").requestSubmit();
  };
  plan.style.cursor = "crosshair";
  trace(stated);
};

controls.build = (observation, suggested, last) => {
  const refused = observation.unplaced_items.some(({ id }) => id === last?.item_id), action = refused ? last : suggested;
  const items = observation.unplaced_items.map((item) => [item.id, `${item.id}: ${item.width}×${item.height}, ${item.weight_kg} kg, ${item.zone_preference}`]);
  const form = [
    html("div", { class: "row" }, labelled("Item", choice("item_id", items, action.item_id)), labelled("Rotated", tick("rotated", action.rotation))),
    html("div", { class: "row" }, labelled("x", amount("x", action.x)), labelled("y", amount("y", action.y))),
  ];
  const left = observation.max_steps - observation.step_count;
  return [hint(`Click the floor where the item's top-left cell goes. Steps left: ${left}.`), form, rulesNote(observation.rules_brief)];
};
