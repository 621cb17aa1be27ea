// The report's controls. Its address follows what is on screen, as in #round=12&reveal&zoom=2,100,50.

const PAUSE_MS = 900;
const trace = JSON.parse(part("trace").textContent), last = trace.rounds.length - 1;
const slider = part("round"), reveal = part("reveal");
const rewardOf = (round) => (trace.seat ? round.hidden.local_utilities[trace.seat] : round.reward);
const rewardUpTo = (round) => sum(trace.rounds.slice(0, round + 1).map(rewardOf));
const camera = addZoom(part("board"), part("drawing"), () => showRound());
let timer = null;

function showHeader() {
  const { policies, grade } = trace;
  const origin = trace.seed == null ? "" : `seed ${trace.seed} of the ${trace.pool} pool`;
  const graded = policies.length && `${trace.seat ? `${trace.seat} ` : ""}played by ${policies.join(" and ")}`;
  const partners = Object.entries(trace.hidden.players).filter(([seat]) => seat !== trace.seat);
  const among = partners.length && `with ${partners.map(([seat, name]) => `${name} as ${seat}`).join(", ")}`;
  const own = trace.rounds.flatMap((round) => round.exchanges ?? []).filter((each) => !each.partner);
  const settings = own[0]?.settings;
  const model = settings && `model ${settings.model}${settings.assisted_by ? ` assisted by ${settings.assisted_by}` : ""}`;
  part("about").textContent = [origin, graded, model, among].filter(Boolean).join(", ");
  const figures = grade
    ? { result: grade.raw_reward, baseline: grade.baseline_reward, reference: grade.target_reward, normalized: grade.normalized, score: grade.score }
    : { "total reward": rewardUpTo(last) };
  if (grade?.welfare_effect != null) figures["effect on welfare"] = grade.welfare_effect;
  for (const [name, value] of Object.entries(trace.conduct ?? {})) figures[name.replaceAll("_", " ")] = value;
  if (own.some((each) => each.usage?.cost != null)) figures.cost = sum(own.map((each) => each.usage?.cost ?? 0));
  for (const [name, value] of Object.entries(figures)) part("figures").append(figure(name, precise(value)));
  for (const remark of ["fallback", "forfeit"]) {
    const steps = trace.rounds.filter((round) => round.remarks?.[remark]).length;
    if (steps) part("figures").append(figure(`${remark}s`, `${steps} of ${last + 1}`));
  }
  part("notice").hidden = Boolean(trace.end?.finished);
  part("notice").textContent = `This trace ${trace.end ? "stops before the episode's end" : "was cut off"}. Whole rounds: ${last + 1}.`;
  part("switch").hidden = !view.secret;
  part("switch").lastElementChild.textContent = `Reveal ${view.secret}`;
  part("story").querySelector("h2").textContent = view.logTitle;
}

function logLine({ heading, tag, tone, words, aside, quote, voice, detail }) {
  if (heading) return html("h3", {}, heading);
  const badge = tag && html("span", { class: `tag ${tone ?? ""}` }, tag);
  return html("div", { class: "line" }, badge, html("span", {}, words, aside && html("small", { class: "aside" }, aside), quote && html("q", { class: voice, dir: "auto" }, quote), detail && html("small", {}, detail)));
}

function sentBox({ partner, settings, sent }) {
  const known = trace.rounds.flatMap((round) => round.exchanges ?? []).flatMap((each) => each.sent).filter((each) => each.role);
  const texts = sent.map((each) => known[each] ?? each).map(({ role, content }) => `${role}: ${content}`);
  const boxes = [settings && JSON.stringify(settings), ...texts].filter(Boolean).map((text) => html("pre", {}, text));
  return html("details", {}, html("summary", {}, `What the model${partner ? ` in ${partner}` : ""} was sent`), boxes);
}

// Only where the seat changed hands during the episode.
function playedBy(round) {
  const turns = [...(round.turns ?? []), round], names = turns.map(({ policy }) => policy ?? "an unnamed player");
  const words = new Set(names).size > 1 ? names.map((name, turn) => `${name} in turn ${turn + 1}`).join(", ") : names[0];
  return trace.policies.length > 1 && logLine({ words: `Played by ${words}` });
}

function showRound() {
  const now = Number(slider.value), round = trace.rounds[now];
  const hidden = reveal.checked ? { ...trace.hidden, ...round.hidden } : null;
  part("position").textContent = `Round ${now} of 0–${last}: reward ${number(rewardOf(round))}, so far ${number(rewardUpTo(now))}`;
  drawFrame(part("drawing"), { ...trace.public, ...round.public }, hidden, camera);
  const isOpen = hidden || !view.partnersAreSecret;
  const isShown = (name) => isOpen || !(trace.seat || Object.keys({ ...round.partners, ...round.personality_policies }).some((seat) => name.startsWith(`${seat} `)));
  const remarks = Object.entries(round.remarks ?? {}).filter(([name]) => isShown(name)).map(([name, words]) => [html("h3", {}, name), html("pre", {}, words)]);
  const turns = [...(round.turns ?? []), round].map((turn) => (isOpen && turn.partner_actions ? [turn.action, turn.partner_actions] : turn.action));
  const actions = JSON.stringify(turns.length > 1 ? turns : turns[0], null, 1);
  const exchanges = (round.exchanges ?? []).filter(({ partner }) => isOpen || !(trace.seat || partner));
  const open = part("log").querySelector("details")?.open ? "" : null;
  const raw = html("details", { open }, html("summary", {}, "The action as JSON"), html("pre", {}, actions));
  part("log").replaceChildren(html("div", {}, playedBy(round), remarks, view.log(trace.rounds, now, hidden).map(logLine), raw, exchanges.map(sentBox)));
  const charts = view.charts(trace, now, hidden);
  const rewards = { name: "reward", stroke: colour(0), values: trace.rounds.map(rewardOf) };
  part("charts").replaceChildren(...(charts.length ? charts : [lineChart("Reward a round", [rewards], now)]));
  writeAddress();
}

function writeAddress() {
  const zoom = [camera.zoom, camera.left, camera.top].map((value) => Number(value.toFixed(2)));
  const parts = [`round=${slider.value}`, reveal.checked && "reveal", camera.zoom > 1 && `zoom=${zoom}`];
  try {
    history.replaceState(null, "", `#${parts.filter(Boolean).join("&")}`);
  } catch {
    // A notebook's frame has no address of its own.
  }
}

function jumpToClick({ target, clientX }) {
  const chart = target.closest("[data-step]");
  if (!chart) return;
  const { left, width } = chart.getBoundingClientRect(), x = ((clientX - left) * CHART.width) / width;
  const round = Math.round((x - chart.dataset.first) / chart.dataset.step);
  if (round >= 0 && round <= last) move(round - slider.value);
}

function move(by) {
  slider.value = Number(slider.value) + by;
  showRound();
}

function togglePlay() {
  if (timer) timer = clearInterval(timer);
  else {
    if (Number(slider.value) === last) move(-last);
    timer = setInterval(() => (Number(slider.value) < last ? move(1) : togglePlay()), PAUSE_MS);
  }
  part("play").textContent = timer ? "Pause" : "Play";
}

function followAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  slider.value = Number(wanted.get("round")) || 0;
  reveal.checked = Boolean(view.secret) && wanted.has("reveal");
  camera.set(...(wanted.get("zoom") ?? "").split(",").map(Number));
  showRound();
}

view.adapt(trace);
showHeader();
if (last < 0) {
  for (const tag of ["nav", "main"]) document.querySelector(tag).hidden = true;
} else {
  slider.max = last;
  slider.oninput = reveal.onchange = showRound;
  part("back").onclick = () => move(-1);
  part("forward").onclick = () => move(1);
  part("charts").onclick = jumpToClick;
  part("play").onclick = togglePlay;
  addEventListener("hashchange", followAddress);
  addEventListener("keydown", ({ key, target, altKey }) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (by && target !== slider && !altKey) move(by);
  });
  followAddress();
}
