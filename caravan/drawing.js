// The floor plan, with what is still to place.

const ZONE_COLOURS = { front: "#f3cf98", rear: "#a9c8e8", any: "#d3cde6" };
const FLOOR = "#faf7f0", AISLE = "#ece6d6", MOST_LISTED = 16;

// As zone_coherence sees it: storage belongs at the rear.
const zoneOf = (item) => (item.zone_preference === "any" && item.item_type === "storage" ? "rear" : item.zone_preference);

function placedItem({ item, x, y, rotation }, cell, area, unreachable, newest) {
  const [width, height] = rotation ? [item.height, item.width] : [item.width, item.height];
  const words = [...item.id.split("_"), `${number(item.weight_kg)} kg`];
  const size = Math.min(12, (1.7 * width * cell) / most(words.map((w) => w.length)), (0.8 * height * cell) / words.length);
  const [cx, cy] = [(x + width / 2) * cell, (y + height / 2) * cell + size * (0.9 - 0.55 * words.length)];
  const edge = { stroke: unreachable ? BAD : INK, "stroke-width": unreachable || newest ? 3 : 1 };
  return svg(
    "g",
    { class: "item" },
    tip(`${item.id} at x=${x}, y=${y}`),
    area({ x, y, width, height }, { fill: ZONE_COLOURS[zoneOf(item)], ...edge }),
    words.map((word, row) => label(cx, cy + row * size * 1.1, word, { ...CENTRED, "font-size": size })),
  );
}

function chassisMarks(chassis, cell, area, width) {
  const { doorway: door, towing_window: [from, to], centre_of_mass_y: centre } = chassis;
  const across = (y, stroke, pattern) =>
    line(0, y * cell, width * cell, y * cell, stroke, { "stroke-width": 1.5, "stroke-dasharray": pattern });
  return [
    chassis.wheel_arches.map((arch) => area(arch, { fill: MUTED })),
    area(door, { fill: "#dcefdc", stroke: GOOD }),
    label((door.x + door.width / 2) * cell, (door.y + door.height / 2) * cell + 4, "door", { ...CENTRED, fill: GOOD }),
    area({ x: 0, y: from, width, height: to - from }, { fill: GOOD, opacity: 0.2 }),
    across(chassis.axle_y, INK, "8 4"),
    centre != null && across(centre, BAD),
  ];
}

view.draw = (frame) => {
  const { grid_width: columns, grid_height: rows, chassis, placed_items: placed, unplaced_items: left } = frame;
  const cell = Math.min(680 / columns, 490 / rows), every = cell >= 18 ? 1 : Math.ceil(30 / cell / 5) * 5;
  const area = ({ x, y, width, height }, style) => box(x * cell, y * cell, width * cell, height * cell, style);
  const ticks = (count) => Array.from({ length: count }, (_, index) => index).filter((index) => index % every === 0);
  const floor = { x: 0, y: 0, width: columns, height: rows }, small = { "font-size": 10, fill: MUTED };
  const plan = svg(
    "g",
    { transform: `translate(${36 + (680 - columns * cell) / 2} ${50 + (490 - rows * cell) / 2})` },
    area(floor, { fill: FLOOR }),
    frame.aisle && area(frame.aisle, { fill: AISLE }),
    ticks(columns).map((x) => [line(x * cell, 0, x * cell, rows * cell, FAINT), label((x + 0.5) * cell, -8, x, { ...CENTRED, ...small })]),
    ticks(rows).map((y) => [line(0, y * cell, columns * cell, y * cell, FAINT), label(-8, (y + 0.5) * cell + 4, y, { ...RIGHT, ...small })]),
    placed.map((place) => placedItem(place, cell, area, chassis?.unreachable_items.includes(place.item.id), place === placed.at(-1))),
    chassis && chassisMarks(chassis, cell, area, columns),
    area(floor, { fill: "none", stroke: INK, "stroke-width": 3 }),
    label((columns * cell) / 2, -26, "front", { ...CENTRED, fill: MUTED }),
  );
  const waiting = left.slice(0, MOST_LISTED).map((item) => `${shortened(item.id, 18)} ${item.width}×${item.height}`);
  if (left.length > MOST_LISTED) waiting.push(`and ${left.length - MOST_LISTED} more`);
  const keys = [
    ...Object.entries(ZONE_COLOURS).map(([zone, fill]) => [swatch(fill, INK), `belongs: ${zone}`]),
    frame.aisle && [swatch(AISLE), "aisle"],
    chassis && [swatch(MUTED), "wheel arch"],
    chassis && [swatch("#d5e8dd"), "towing window"],
    chassis && [dash(INK, "5 3"), "axle"],
    chassis && [dash(BAD), "centre of mass"],
    chassis && [swatch("white", BAD), "out of reach"],
  ];
  return [
    plan,
    label(736, 60, `Score ${frame.score.toFixed(4)}`, { ...BOLD, "font-size": 18 }),
    frame.buyer && label(736, 80, shortened(`for: ${frame.buyer}`, 24), { fill: MUTED }),
    label(736, 112, left.length ? "To place" : "All placed", BOLD),
    waiting.map((words, row) => label(736, 132 + 18 * row, words, { fill: MUTED })),
    legend(keys, 12, HEIGHT - 34, WIDTH - 24),
  ];
};
