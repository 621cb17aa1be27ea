// An item, and where it goes. A click on the floor puts it there.

controls.read = (element) => {
  const input = (name) => element.querySelector(`[name=${name}]`);
  return { item_id: input("item_id").value, x: Number(input("x").value), y: Number(input("y").value), rotation: input("rotated").checked ? 90 : 0 };
};

function followPointer(observation, form, x, y) {
  const floor = part("drawing").querySelector(`rect[fill="${FLOOR}"]`), plan = floor.parentNode;
  const cell = floor.width.baseVal.value / observation.grid_width;
  plan.querySelector(".outline")?.remove();
  const outline = svg("rect", { class: "outline", fill: colour(0), "fill-opacity": 0.25, stroke: colour(0), "pointer-events": "none" });
  const trace = () => {
    const move = controls.read(form), item = observation.unplaced_items.find(({ id }) => id === move.item_id);
    const [width, height] = move.rotation ? [item.height, item.width] : [item.width, item.height];
    plan.append(filled(outline, { x: move.x * cell, y: move.y * cell, width: width * cell, height: height * cell }, []));
  };
  const point = ({ clientX, clientY }) => {
    const { left, top, width } = floor.getBoundingClientRect(), size = width / observation.grid_width;
    const [column, row] = [clientX - left, clientY - top].map((pixels) => Math.floor(pixels / size));
    if (x.matches(":disabled") || column < 0 || row < 0 || column >= observation.grid_width || row >= observation.grid_height) return false;
    [x.value, y.value] = [column, row];
    trace();
    return true;
  };
  form.oninput = trace;
  plan.onpointermove = point;
  plan.onclick = (event) => point(event) && part("move").requestSubmit();
  plan.style.cursor = "crosshair";
  trace();
}

controls.build = (observation, action) => {
  const items = observation.unplaced_items.map((item) => [item.id, `${item.id}: ${item.width}×${item.height}, ${item.weight_kg} kg, ${item.zone_preference}`]);
  const x = amount("x", action.x), y = amount("y", action.y);
  const rotated = html("input", { type: "checkbox", name: "rotated", checked: action.rotation ? "" : null });
  const form = html(
    "div",
    {},
    html("div", { class: "row" }, labelled("Item", choice("item_id", items, action.item_id)), labelled("Rotated", rotated)),
    html("div", { class: "row" }, labelled("x", x), labelled("y", y)),
  );
  followPointer(observation, form, x, y);
  const left = observation.max_steps - observation.step_count;
  return [hint(`Click the floor where the item's top-left cell goes. Steps left: ${left}.`), form, rulesNote(observation.rules_brief)];
};
