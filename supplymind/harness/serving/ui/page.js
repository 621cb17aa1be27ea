// Shows the scene, and plays the moves.

const WATCH_PAUSE_MS = 700;
const camera = addZoom(part("map"), part("drawing"), () => showDrawing());
const unfolded = new Set(); // the lists that the person has opened
let scene = null, watcher = null, queue = Promise.resolve(), waiting = 0, wantsMap = false, policyChosen = false;

const underWay = () => Boolean(session && scene && scene.steps > 0 && !scene.done);
const amongPartners = () => Object.keys(scene.partners).length > 0;

// One piece of work at a time, in the order asked for.
function inTurn(work) {
  waiting++;
  showButtons();
  queue = queue
    .then(() => (notify(null), work()))
    .catch((error) => {
      watcher = null;
      notify(error.message);
    })
    .then(() => (waiting--, showButtons()));
  return queue;
}

function showButtons() {
  const playable = Boolean(session && scene && !scene.done);
  document.querySelector("main").setAttribute("aria-busy", waiting > 0 || Boolean(watcher));
  for (const control of [document.querySelector("fieldset"), part("step"), part("suggest")]) control.disabled = !playable || Boolean(watcher);
  part("watch").disabled = !playable;
  part("watch").textContent = watcher ? "Pause" : scene && amongPartners() ? "Watch a script" : "Watch it play";
}

function showFigures(element, figures) {
  element.replaceChildren(...Object.entries(figures).map(([name, words]) => figure(name, words)));
}

function showSeats(chosen) {
  const seats = JSON.parse(part("task").selectedOptions[0].dataset.seats);
  withOptions(part("seat"), seats, chosen);
  part("seat").parentNode.hidden = seats.length < 2;
}

function showDrawing() {
  drawFrame(part("drawing"), scene.frame, null, camera);
  if (!scene.done) controls.decorate(scene.observation);
}

function showTab() {
  const both = part("sheet").hasChildNodes(), map = wantsMap || !both;
  [part("tabs").hidden, part("sheet").hidden, part("map").hidden] = [!both, map, !map];
  part("show-map").setAttribute("aria-pressed", map);
  part("show-figures").setAttribute("aria-pressed", !map);
}

// `last` is the move that led to this scene, if the person made it.
function showMove(action, last = null) {
  part("controls").replaceChildren(html("div", {}, controls.build(scene.observation, action, last)));
  for (const list of document.querySelectorAll("details[data-name]")) {
    list.open = unfolded.has(list.dataset.name);
    list.querySelector("summary").onclick = () => unfolded[list.open ? "delete" : "add"](list.dataset.name);
  }
  showStep();
  showDrawing();
}

const showStep = () => (part("step").textContent = controls.stepWords(part("controls")));

function showLog() {
  const rounds = scene.log.toReversed().map(({ round, player, reward, illegal, lines }) => {
    const heading = `Round ${round}, by ${player}${reward == null ? ", so far" : `: reward ${number(reward, 2)}`}`;
    return html("div", {}, html("h3", {}, heading), illegal && html("div", { class: "warning" }, `Illegal: ${illegal}`), lines.map((words) => html("div", { class: "line" }, words)));
  });
  part("log").replaceChildren(...rounds);
  part("log").scrollTop = 0;
}

async function show(next, last = null) {
  scene = next;
  const description = [...part("task").options].find(({ value }) => value === scene.task).title;
  part("description").textContent = controls.goal(scene.observation, description, scene.partners);
  part("prompt").textContent = scene.done ? "" : controls.prompt(scene.observation);
  part("policy-role").textContent = amongPartners() ? `Next episode's ${controls.mainRole}` : "Policy";
  part("suggest").hidden = amongPartners();
  showFigures(part("figures"), { playing: [scene.task, amongPartners() && scene.seat].filter(Boolean).join(" as "), seed: scene.seed ?? "shown at the end", "rounds played": String(scene.rounds), "total reward": number(scene.total_reward, 2) });
  part("sheet").replaceChildren();
  filled(part("sheet"), {}, controls.board(scene.observation));
  showTab();
  showLog();
  [part("turn").hidden, part("result").hidden] = [scene.done, !scene.done];
  if (!scene.done) return showMove(scene.idle_action, last);
  watcher = null;
  showDrawing();
  await showGrade();
}

async function showGrade() {
  const query = new URLSearchParams({ session_id: session });
  [part("download").href, part("review").href] = [`ui/trace?${query}`, `ui/report?${query}`];
  part("grade").replaceChildren();
  part("scale").textContent = "Grading: the baseline and the reference are playing the same case…";
  const grade = await ask("GET", "ui/grade"), among = amongPartners();
  showFigures(part("grade"), {
    normalized: number(grade.normalized, 3),
    score: grade.score.toFixed(4),
    result: precise(grade.raw_reward),
    baseline: precise(grade.baseline_reward),
    ...(among ? { "effect on welfare": number(grade.welfare_effect, 3) } : { reference: precise(grade.target_reward) }),
  });
  const scale = among
    ? "Normalized is 0 if you did as well as the script would have in your seat (the baseline), and above 0 if better. The effect on welfare is what your play did to everyone together. A step of 1 in either is the whole gap between a simple and the best known play of this case."
    : "Normalized is 0 if you did as well as a simple policy (the baseline), and 1 if you matched the best play known (the reference), which sees all that is hidden.";
  part("scale").textContent = `${scale} ${controls.scoreWords}`;
}

async function start() {
  const chosen = { task_id: part("task").value, seed: part("seed").value.trim(), seat: part("seat").value, policy: part("policy").value };
  const path = `ui/reset?${new URLSearchParams(Object.entries(chosen).filter(([, value]) => value))}`;
  const first = await ask("POST", path).catch((error) => (error instanceof Expired ? ask("POST", path) : Promise.reject(error)));
  keepSession(first.session_id);
  camera.set(1);
  await show(first);
}

async function resume() {
  const kept = session && (await ask("GET", "ui/scene").catch((error) => (error instanceof Expired ? null : Promise.reject(error))));
  if (!kept) {
    const lost = history.state?.session !== undefined;
    await start();
    return lost && notify("The last episode's session had expired, so this is a new one.");
  }
  part("policy").value = Object.values(kept.partners)[0] ?? history.state.policy ?? part("policy").value;
  showSetup(kept);
  await show(kept);
}

function showSetup({ task, seat }) {
  part("task").value = task;
  showSeats(seat);
}

async function play(action, player) {
  showSetup(scene);
  await show(await ask("POST", "ui/step", { action, player, moment: scene.moment }), player ? null : action);
}

const advice = (policy) => ask("POST", `ui/advice?${new URLSearchParams({ policy })}`);

async function watch() {
  const mine = (watcher = {});
  while (watcher === mine) {
    const policy = part("policy").value;
    await inTurn(async () => watcher === mine && play(await advice(policy), amongPartners() ? "script" : policy));
    await pause(WATCH_PAUSE_MS);
  }
}

function startAnew() {
  watcher = null;
  inTurn(start);
}

part("setup").onsubmit = (event) => {
  event.preventDefault();
  if (!underWay() || confirm("Give up this episode, and start a new one?")) startAnew();
};
part("task").onchange = part("seat").onchange = () => {
  watcher = null;
  showSeats(part("seat").value);
  const offered = [...part("policy").options].some(({ value }) => value === controls.mainPolicy);
  if (part("seat").selectedIndex > 0 && offered && !policyChosen) part("policy").value = controls.mainPolicy;
  if (session && scene?.steps > 0) notify("Your episode is kept. Press “New episode” to leave it for what you have chosen.");
  else startAnew();
};
part("policy").onchange = () => {
  policyChosen = true;
  history.replaceState({ ...history.state, policy: part("policy").value }, "");
  if (scene?.steps === 0 && amongPartners()) startAnew();
};
part("move").onsubmit = (event) => {
  event.preventDefault();
  if (!waiting && !part("step").disabled) inTurn(() => play(controls.read(part("controls"))));
};
part("move").oninput = showStep;
part("move").onkeydown = ({ key, target }) => !(key === "Enter" && target.matches("input")); // which would play the move
// A link that fails tells the page nothing.
part("download").onclick = part("review").onclick = () => void inTurn(() => (session ? ask("GET", "ui/scene") : notify(EXPIRED)));
part("suggest").onclick = () => waiting || inTurn(async () => showMove(await advice(part("policy").value)));
part("watch").onclick = () => (watcher ? ((watcher = null), showButtons()) : watch());
part("show-map").onclick = part("show-figures").onclick = ({ target }) => ((wantsMap = target.id === "show-map"), showTab());

// The first click's answer may be back before the second click, which would then be a move of its own.
addEventListener("click", (event) => {
  if (event.detail > 0 && event.detail % 2 === 0 && event.target.closest("#step, #start, #watch, #drawing")) {
    event.preventDefault();
    event.stopPropagation();
  }
}, true);
addEventListener("keydown", (event) => event.repeat && (event.key === "Enter" || event.target.matches("button")) && event.preventDefault(), true);

showSeats();
inTurn(resume);
