// What a Caravan report has beside the drawing.

view.charts = ({ rounds, public: { weights } }, now) => {
  const over = (read) => rounds.map((round) => read(round.public));
  const metrics = Object.keys(weights).map((name, index) => ({
    name: name.replaceAll("_", " "),
    stroke: colour(index),
    values: over((facts) => facts.metrics[name]),
  }));
  const score = { name: "score", stroke: INK, values: over((facts) => facts.score) };
  const rows = Object.entries(weights).map(([name, weight], index) => ({
    name: `${metrics[index].name} ×${weight}`,
    value: metrics[index].values[now],
  }));
  const unit = { low: 0, high: 1 };
  return [barChart("Metrics", rows), lineChart("Metrics over time", metrics, now, unit), lineChart("Score", [score], now, unit)];
};
