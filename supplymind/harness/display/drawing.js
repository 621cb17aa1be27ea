// What the environments' drawings share. Text only ever enters the page as text nodes.

const WIDTH = 900, HEIGHT = 600;
const INK = "#22303c", MUTED = "#66747f", FAINT = "#dde3e8", GOOD = "#2e8b57", BAD = "#c8372d";
const COLOURS = ["#2f6fb0", "#e08a1e", "#1b9e8a", "#9c5fb5", "#c2185b", "#7c8f1e", "#8c564b", "#17a5c9"];
const colour = (index) => COLOURS[index % COLOURS.length];
const sum = (values) => values.reduce((total, value) => total + value, 0);
const most = (values) => values.reduce((best, value) => Math.max(best, value), -Infinity);
const least = (values) => values.reduce((best, value) => Math.min(best, value), Infinity);
const shortened = (name, length) => (name.length > length ? `${name.slice(0, length - 1)}…` : name);

// Places from 0 to 1, in proportion to the values.
function spread(values) {
  const low = least(values), span = most(values) - low;
  return values.map((value) => (span > 1e-6 ? (value - low) / span : 0.5));
}

// For names such as warehouse_12, which differ at their ends.
function abridged(name, length) {
  const tail = Math.min(Math.ceil(length / 2), name.match(/[^_ -]*$/)[0].length || 2);
  return name.length > length ? `${name.slice(0, length - tail - 1)}…${name.slice(-tail)}` : name;
}

function number(value, places = Math.abs(value) >= 100 ? 0 : 2) {
  return value.toLocaleString("en-US", { maximumFractionDigits: places, signDisplay: "negative" });
}

function filled(node, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) if (value != null) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function sheet(width, height, name, ...children) {
  const font = { "font-family": "system-ui, sans-serif", "font-size": 12, fill: INK };
  const attributes = { viewBox: `0 0 ${width} ${height}`, width: "100%", role: "img", "aria-label": name };
  return svg("svg", { ...attributes, ...font }, children);
}

const CENTRED = { "text-anchor": "middle" }, RIGHT = { "text-anchor": "end" }, BOLD = { "font-weight": 600 };
const label = (x, y, words, style = {}) => svg("text", { x, y, ...style }, String(words));
const box = (x, y, width, height, style) => svg("rect", { x, y, width, height, ...style });
const line = (x1, y1, x2, y2, stroke, style = {}) => svg("line", { x1, y1, x2, y2, stroke, ...style });
const tip = (words) => svg("title", {}, words);

// A curved arrow between two shapes. `inside(dx, dy)` says whether a point lies in a shape, from its centre.
function arrow([x1, y1], [x2, y2], { inside, bend, along = 0.42, stroke, width, dashed, words, title }) {
  const cx = (x1 + x2) / 2 - (y2 - y1) * bend, cy = (y1 + y2) / 2 + (x2 - x1) * bend;
  const curve = Array.from({ length: 121 }, (_, step) => step / 120).map((t) => [
    (1 - t) ** 2 * x1 + 2 * t * (1 - t) * cx + t * t * x2,
    (1 - t) ** 2 * y1 + 2 * t * (1 - t) * cy + t * t * y2,
  ]);
  const clear = curve.filter(([x, y]) => !inside(x - x1, y - y1) && !inside(x - x2, y - y2));
  const points = clear.length > 2 ? clear : curve;
  const [x, y] = points.at(-1), [px, py] = points.at(-2), head = 7 + 1.3 * width;
  const shaft = points.filter(([sx, sy], index) => !index || Math.hypot(sx - x, sy - y) > 0.6 * head);
  const turn = (Math.atan2(y - py, x - px) * 180) / Math.PI, pill = words ? 12 + 6.6 * words.length : 0;
  let [mx, my] = points[Math.floor(points.length * along)];
  if (Math.hypot(x - points[0][0], y - points[0][1]) < 1.3 * pill) {
    // The words would hide so short an arrow, so they stand beside it, on the side that it bends to.
    const far = Math.hypot(x2 - x1, y2 - y1);
    [mx, my] = [mx - ((y2 - y1) / far) * (pill / 2 + 6), my + ((x2 - x1) / far) * 18];
  }
  return svg(
    "g",
    { class: "arrow" },
    tip(title),
    svg("polyline", {
      points: shaft.join(" "), fill: "none", stroke, "stroke-width": width, "stroke-dasharray": dashed ? "5 5" : null,
    }),
    svg("polygon", {
      points: `0,0 ${-head},${head / 2} ${-head},${-head / 2}`,
      transform: `translate(${x} ${y}) rotate(${turn})`, fill: stroke,
    }),
    words && box(mx - pill / 2, my - 9, pill, 18, { rx: 9, fill: dashed ? "white" : stroke, stroke }),
    words && label(mx, my + 4, words, { ...CENTRED, ...BOLD, "font-size": 11, fill: dashed ? stroke : "white" }),
  );
}

const swatch = (fill, stroke) => box(4, -6, 12, 12, { rx: 2, fill, stroke });
const dash = (stroke, pattern) => line(0, 0, 18, 0, stroke, { "stroke-width": 2, "stroke-dasharray": pattern });

// `keys` are pairs of a mark and its meaning. They wrap onto further rows.
function legend(keys, left, top, width) {
  let x = left, y = top;
  return keys.filter(Boolean).map(([mark, meaning]) => {
    const words = shortened(meaning, 28), length = 38 + 6.5 * words.length;
    if (x + length > left + width + 12) [x, y] = [left, y + 18];
    const key = svg("g", { transform: `translate(${x} ${y})` }, mark, label(23, 4, words, { fill: MUTED }));
    x += length;
    return key;
  });
}

// An environment's drawing.js replaces `draw`, and its report.js the rest.
const view = {
  draw(frame) {
    const rows = String(frame.text).split("\n");
    const size = Math.min(16, (HEIGHT - 30) / rows.length / 1.3, (1.6 * WIDTH) / most(rows.map((r) => r.length)));
    const style = { "font-family": "monospace", "font-size": size };
    return rows.map((row, index) => label(16, 28 + index * size * 1.3, row.replaceAll(" ", "\u00a0"), style));
  },
  secret: null, // what the report's switch reveals
  partnersAreSecret: false, // their actions, replies and prompts wait for that switch too
  adapt() {}, // to the trace, before anything is shown
  logTitle: "What happened",
  log: (rounds, now) =>
    rounds.slice(Math.max(0, now - 7), now + 1).reverse().flatMap(({ round, events }) => [
      { heading: `Round ${round}` },
      ...events.map((words) => ({ words })),
    ]),
  charts: () => [],
};

const WHOLE = { zoom: 1, left: 0, top: 0 };
const viewBoxOf = ({ zoom, left, top }) => [left, top, WIDTH / zoom, HEIGHT / zoom].join(" ");

globalThis.drawFrame = (element, frame, hidden = null, camera = WHOLE) => {
  const paper = box(0, 0, WIDTH, HEIGHT, { fill: "white" });
  const picture = sheet(WIDTH, HEIGHT, "The game", paper, view.draw(frame, hidden, camera.zoom));
  element.replaceChildren(filled(picture, { viewBox: viewBoxOf(camera) }));
};
