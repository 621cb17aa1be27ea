// What the report and the server's page are built from. Each small chart is a titled panel.

const CHART = { width: 430, height: 200 }, NAMES = 104, MOST_MARKED_ROUNDS = 60, LEAST_ROW = 14;

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const part = (id) => document.getElementById(id);
const figure = (name, words) => html("div", {}, html("dt", {}, name), html("dd", {}, words));
const precise = (value) => number(value, Math.abs(value) < 10 ? 4 : 1);
const panel = (title, ...marks) => tallPanel(title, CHART.height, {}, marks);
const tallPanel = (title, height, attributes, ...marks) =>
  html("section", {}, html("h2", {}, title), filled(sheet(CHART.width, height, title, marks), attributes));
// Tells the page which round a click on a chart stands for.
const clickable = (x) => ({ "data-first": x(0), "data-step": x(1) - x(0) });
const SMALL = { "font-size": 11, fill: MUTED };

function roundAxis(count, x, y = CHART.height - 3) {
  const every = [1, 2, 5, 10, 20, 50].find((step) => count / step <= 10) ?? 10 ** Math.ceil(Math.log10(count / 10));
  const rounds = Array.from({ length: Math.ceil(count / every) }, (_, index) => index * every);
  return rounds.map((round) => label(x(round), y, round, { ...CENTRED, ...SMALL }));
}

// A row has a name, this round's value and perhaps the total so far.
function barChart(title, rows) {
  const step = Math.min(26, (CHART.height - 16) / rows.length), totals = rows[0]?.total != null;
  const longest = Math.max(1, most(rows.map((row) => Math.abs(row.value))));
  const bars = rows.map(({ name, value, total }, index) => {
    const y = 16 + (index + 0.5) * step;
    return svg(
      "g",
      { class: "term" },
      label(0, y + 4, shortened(name, 27), { "font-size": 11 }),
      box(160, y - 5, (150 * Math.abs(value)) / longest, 10, { rx: 2, fill: value < 0 ? BAD : GOOD, opacity: 0.8 }),
      label(366, y + 4, number(value, totals ? 1 : 2), { ...RIGHT, "font-size": 11 }),
      totals && label(CHART.width, y + 4, number(total, 0), { ...RIGHT, ...SMALL }),
    );
  });
  const heads = [label(366, 10, "this round", { ...RIGHT, ...SMALL }), totals && label(CHART.width, 10, "so far", { ...RIGHT, ...SMALL })];
  return panel(title, heads, bars);
}

// A series may lack values in its first rounds.
function lineChart(title, series, now, { low, high, named = true } = {}) {
  series = series.filter(({ values }) => values.at(-1) != null);
  const all = series.flatMap(({ values }) => values.filter((value) => value != null)), count = series[0]?.values.length ?? 1;
  low ??= Math.min(0, least(all));
  high ??= Math.max(low + 1, most(all));
  const right = CHART.width - (named ? NAMES : 10), bottom = CHART.height - 18;
  const x = (round) => 38 + ((right - 38) * round) / Math.max(1, count - 1);
  const y = (value) => bottom - ((bottom - 8) * (value - low)) / (high - low);
  const grid = [low, (low + high) / 2, high].map((value) => [
    line(38, y(value), right, y(value), FAINT),
    label(32, y(value) + 4, Math.abs(value) < 100 ? number(value, 1) : value.toLocaleString("en", { notation: "compact" }), { ...RIGHT, ...SMALL }),
  ]);
  let taken = -Infinity; // names stand by their lines' ends, but never on each other
  const lines = series.toSorted((a, b) => b.values.at(-1) - a.values.at(-1)).map(({ name, stroke, dashed, values }, rank) => {
    taken = Math.max(taken + 12, Math.min(y(values.at(-1)) + 4, bottom - 12 * (series.length - 1 - rank)));
    const points = values.flatMap((value, round) => (value == null ? [] : [x(round), y(value)])).join(" ");
    return svg(
      "g",
      { class: "series" },
      svg("polyline", { points, fill: "none", stroke, "stroke-width": named && !dashed ? 1.7 : 1, "stroke-dasharray": dashed ? "4 3" : null }),
      values[now] != null && [tip(`${name}: ${number(values[now])}`), svg("circle", { cx: x(now), cy: y(values[now]), r: 3, fill: stroke })],
      named && label(right + 7, taken, abridged(name, 18), { "font-size": 11, fill: stroke }),
    );
  });
  return tallPanel(title, CHART.height, clickable(x), grid, roundAxis(count, x), line(x(now), 4, x(now), bottom, MUTED), lines);
}

// A row has a name, and for each round a cell or null. `keys` explain the marks, which are then always drawn.
function timeline(title, rows, now, keys = []) {
  const count = rows[0].cells.length, width = (CHART.width - NAMES - 8) / count, top = keys.length ? 20 : 2;
  const height = Math.max(LEAST_ROW, Math.min(26, (CHART.height - 18 - top) / rows.length));
  const bottom = Math.max(CHART.height - 18, top + height * rows.length), x = (round) => NAMES + (round + 0.5) * width;
  const marked = keys.length || count <= MOST_MARKED_ROUNDS;
  const strips = rows.map(({ name, cells }, row) => {
    const y = top + row * height, middle = y + height * 0.42 + 4;
    const drawn = cells.map((cell, round) => cell && svg(
      "g",
      { class: "cell" },
      tip(`${name}, round ${round}: ${cell.title}`),
      box(x(round) - width / 2, y, width, height * 0.85, { fill: cell.fill ?? "transparent", opacity: cell.opacity, "shape-rendering": "crispEdges" }),
    ));
    const style = { ...CENTRED, ...BOLD, "font-size": 11, class: "mark", "pointer-events": "none" };
    const marks = marked && cells.map((cell, round) => cell?.mark && label(x(round), middle, cell.mark, style));
    return [label(0, middle, abridged(name, 16), { "font-size": 11 }), box(NAMES, y, width * count, height * 0.85, { fill: "#f1f4f6" }), drawn, marks];
  });
  const key = keys.length > 0 && label(CHART.width, 11, keys.map((pair) => pair.join(" ")).join("\u2003"), { ...RIGHT, ...SMALL });
  return tallPanel(title, bottom + 18, clickable(x), key, strips, roundAxis(count, x, bottom + 15), line(x(now), top - 2, x(now), bottom, MUTED));
}
