// Adds to a report's charts why its orchestrator fell behind one that is told the truth.

function skillChart({ skills, versus }) {
  const step = (CHART.height - 20) / skills.length, x = (share) => 130 + 250 * share;
  const rows = skills.map(({ skill, share, versus_share: other, flaw, finding }, index) => {
    const y = 20 + (index + 0.5) * step;
    return svg(
      "g",
      { class: "skill" },
      tip(finding),
      label(0, y + 4, spaced(skill), { "font-size": 11, ...(flaw ? BOLD : {}) }),
      box(x(0), y - 5, x(share) - x(0), 10, { rx: 2, fill: flaw ? BAD : MUTED, opacity: 0.8 }),
      line(x(other), y - 8, x(other), y + 8, INK),
      label(CHART.width, y + 4, `${Math.round(100 * share)}%`, { ...RIGHT, "font-size": 11 }),
    );
  });
  return panel("Skills: the share that went wrong", label(CHART.width, 10, `| ${versus}`, { ...RIGHT, ...SMALL }), rows);
}

function findings({ summary, skills, levers, versus }) {
  const flaws = skills.filter(({ flaw }) => flaw);
  const largest = Object.entries(levers).filter(([, gap]) => gap >= 0.5).sort((a, b) => b[1] - a[1]).slice(0, 4);
  const where = largest.length > 0 && `It loses most in ${largest.map(([lever, gap]) => `${lever} (${number(gap, 0)})`).join(", ")}.`;
  return html(
    "section",
    { id: "diagnosis" },
    html("h2", {}, "Diagnosis"),
    html("div", { class: "line" }, html("span", {}, summary, where && html("small", {}, where))),
    flaws.map(({ skill, finding }) => html("div", { class: "line" }, html("span", {}, html("b", {}, spaced(skill)), html("small", {}, finding)))),
    flaws.length === 0 && html("div", { class: "line" }, `No skill falls clearly short of ${versus}.`),
  );
}

const undiagnosedCharts = view.charts;
view.charts = (trace, now, hidden) => {
  const { diagnosis } = trace, charts = undiagnosedCharts(trace, now, hidden);
  if (!diagnosis || trace.seat) return charts;
  if (diagnosis.obstacle) return [...charts, html("section", { id: "diagnosis" }, html("h2", {}, "No diagnosis"), html("small", {}, diagnosis.obstacle))];
  const behind = { name: "behind", stroke: BAD, values: diagnosis.rounds };
  return [...charts, findings(diagnosis), skillChart(diagnosis), lineChart(`Welfare lost against ${diagnosis.versus}, so far`, [behind], now, { named: false })];
};
