// Plays in a session of its own, through the same API as any other client.

const PAUSE_MS = 700;
let session = null, scene = null, watcher = null, queue = Promise.resolve(), waiting = 0;

async function ask(method, path, body) {
  const headers = session ? { "X-Session-Id": session } : {};
  const response = await fetch(path, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (response.ok) return response.json();
  if (response.status === 404) {
    session = null;
    throw new Error("This session has expired. Start a new episode.");
  }
  throw new Error((await response.json().catch(() => ({}))).detail ?? `The server answered ${response.status}.`);
}

// One piece of work at a time, in the order asked for.
function inTurn(work) {
  waiting++;
  showButtons();
  queue = queue
    .then(() => ((part("notice").hidden = true), work()))
    .catch((error) => {
      watcher = null;
      Object.assign(part("notice"), { hidden: false, textContent: error.message });
    })
    .then(() => (waiting--, showButtons()));
  return queue;
}

function showButtons() {
  const playable = Boolean(session && scene && !scene.done);
  document.querySelector("main").setAttribute("aria-busy", waiting > 0 || Boolean(watcher));
  document.querySelector("fieldset").disabled = !playable || Boolean(watcher);
  part("watch").disabled = !playable;
  part("watch").textContent = watcher ? "Pause" : "Watch it play";
}

function showFigures(element, figures) {
  const pairs = Object.entries(figures).map(([name, words]) => html("div", {}, html("dt", {}, name), html("dd", {}, words)));
  element.replaceChildren(...pairs);
}

const showMove = (action) => part("controls").replaceChildren(html("div", {}, controls.build(scene.observation, action)));

async function showScene() {
  scene = await ask("GET", "ui/scene");
  drawFrame(part("drawing"), scene.frame);
  showFigures(part("figures"), { seed: scene.seed, "rounds played": String(scene.steps), "total reward": number(scene.total_reward, 2) });
  part("turn").hidden = scene.done;
  part("result").hidden = true;
  if (!scene.done) return showMove(scene.idle_action);
  watcher = null;
  const grade = await ask("GET", "grade"), short = (value) => number(value, Math.abs(value) < 10 ? 4 : 1);
  showFigures(part("grade"), {
    score: grade.score.toFixed(4),
    result: short(grade.raw_reward),
    baseline: short(grade.baseline_reward),
    reference: short(grade.target_reward),
  });
  part("result").hidden = false;
}

async function start() {
  const seed = part("seed").value.trim();
  const query = new URLSearchParams({ task_id: part("task").value, ...(seed && { seed }) });
  if (session) await ask("POST", `reset?${query}`).catch((error) => session && Promise.reject(error));
  session ??= (await ask("POST", `sessions?${query}`)).session_id;
  part("description").textContent = part("task").selectedOptions[0].title;
  part("log").replaceChildren();
  await showScene();
}

async function play(action, player) {
  const before = scene.total_reward;
  await ask("POST", "step", { action });
  await showScene();
  const heading = html("h3", {}, `Round ${scene.steps - 1}, by ${player}: reward ${number(scene.total_reward - before, 2)}`);
  part("log").prepend(html("div", {}, heading, scene.events.map((words) => html("div", { class: "line" }, words))));
}

const advice = (policy) => ask("POST", `ui/advice?${new URLSearchParams({ policy })}`);

async function watch() {
  const mine = (watcher = {});
  while (watcher === mine) {
    const policy = part("policy").value;
    await inTurn(async () => watcher === mine && play(await advice(policy), policy));
    await new Promise((resume) => setTimeout(resume, PAUSE_MS));
  }
}

part("setup").onsubmit = part("task").onchange = (event) => {
  event.preventDefault();
  watcher = null;
  inTurn(start);
};
part("move").onsubmit = (event) => {
  event.preventDefault();
  if (!waiting) inTurn(() => play(controls.read(part("controls")), "you"));
};
part("suggest").onclick = () => waiting || inTurn(async () => showMove(await advice(part("policy").value)));
part("watch").onclick = () => (watcher ? ((watcher = null), showButtons()) : watch());
addEventListener("pagehide", ({ persisted }) => {
  if (session && !persisted) fetch(`sessions/${session}`, { method: "DELETE", keepalive: true });
});
inTurn(start);
