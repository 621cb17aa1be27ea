// The report's small charts. Each is a titled panel.

const CHART = { width: 430, height: 200 }, NAMES = 104, MOST_MARKED_ROUNDS = 60;

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const panel = (title, ...marks) => html("section", {}, html("h2", {}, title), sheet(CHART.width, CHART.height, title, marks));
const SMALL = { "font-size": 11, fill: MUTED };

function roundAxis(count, x) {
  const every = [1, 2, 5, 10, 20, 50].find((step) => count / step <= 10) ?? 10 ** Math.ceil(Math.log10(count / 10));
  const rounds = Array.from({ length: Math.ceil(count / every) }, (_, index) => index * every);
  return rounds.map((round) => label(x(round), CHART.height - 3, round, { ...CENTRED, ...SMALL }));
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

function lineChart(title, series, now, { low, high, named = true } = {}) {
  const all = series.flatMap((each) => each.values), count = series[0]?.values.length ?? 1;
  low ??= Math.min(0, least(all));
  high ??= Math.max(low + 1, most(all));
  const right = CHART.width - (named ? NAMES : 10), bottom = CHART.height - 18;
  const x = (round) => 38 + ((right - 38) * round) / Math.max(1, count - 1);
  const y = (value) => bottom - ((bottom - 8) * (value - low)) / (high - low);
  const grid = [low, (low + high) / 2, high].map((value) => [
    line(38, y(value), right, y(value), FAINT),
    label(32, y(value) + 4, number(value, 1), { ...RIGHT, ...SMALL }),
  ]);
  let taken = -Infinity; // names stand by their lines' ends, but never on each other
  const lines = series.toSorted((a, b) => b.values.at(-1) - a.values.at(-1)).map(({ name, stroke, values }, rank) => {
    taken = Math.max(taken + 12, Math.min(y(values.at(-1)) + 4, bottom - 12 * (series.length - 1 - rank)));
    const points = values.map((value, round) => [x(round), y(value)]).join(" ");
    return svg(
      "g",
      { class: "series" },
      tip(`${name}: ${number(values[now])}`),
      svg("polyline", { points, fill: "none", stroke, "stroke-width": named ? 1.7 : 1 }),
      svg("circle", { cx: x(now), cy: y(values[now]), r: 3, fill: stroke }),
      named && label(right + 7, taken, shortened(name, 17), { "font-size": 11, fill: stroke }),
    );
  });
  return panel(title, grid, roundAxis(count, x), line(x(now), 4, x(now), bottom, MUTED), lines);
}

// A row has a name, and for each round a cell or null.
function timeline(title, rows, now) {
  const count = rows[0].cells.length, width = (CHART.width - NAMES - 4) / count;
  const height = Math.min(26, (CHART.height - 20) / rows.length), x = (round) => NAMES + (round + 0.5) * width;
  const strips = rows.map(({ name, cells }, row) => {
    const top = 2 + row * height, size = Math.min(11, height);
    const drawn = cells.map((cell, round) => cell && svg(
      "g",
      {},
      tip(`${name}, round ${round}: ${cell.title}`),
      box(x(round) - width / 2, top, width, height * 0.85, { fill: cell.fill, opacity: cell.opacity, "shape-rendering": "crispEdges" }),
      cell.mark && count <= MOST_MARKED_ROUNDS && label(x(round), top + height * 0.42 + size * 0.35, cell.mark, { ...CENTRED, "font-size": size }),
    ));
    const track = box(NAMES, top, width * count, height * 0.85, { fill: "#f1f4f6" });
    return [label(0, top + height * 0.42 + size * 0.35, shortened(name, 16), { "font-size": size }), track, drawn];
  });
  return panel(title, strips, roundAxis(count, x), line(x(now), 0, x(now), CHART.height - 18, MUTED));
}
