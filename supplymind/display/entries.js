// A move is a list of rows. Each row is one entry of one of the action's lists, and its inputs bear the fields' names.

const DRIVERS = "drivers";
const cents = (value) => Math.round(100 * value) / 100;
const isWarehouse = (observation) => observation.agent !== ORCHESTRATOR;
const bookPrice = ({ rules }, sku) => (sku === DRIVERS ? rules.driver_book_price : rules.skus[sku].book_price);
const named = (input, name) => filled(input, { "aria-label": name });
const money = (name, value) => amount(name, value, { step: "any" });
const count = (name, value, attributes) => named(amount(name, value ?? 1, { min: 1, ...attributes }), "units");
const ticks = (name, options, chosen = []) => options.map((option) => html("label", {}, filled(tick(name, chosen.includes(option), option), { "data-list": "" }), option));
const inputOf = (row, name) => row.querySelector(`[name="${name}"]`);

// By list of the action: `words` for its button, whether it is `possible`, its `inputs`, and perhaps a way to `follow` them.
const ENTRY_KINDS = {};

function entryRow(observation, kind, entry) {
  const { words, inputs, follow } = ENTRY_KINDS[kind];
  const row = html("div", { class: "row entry small", "data-kind": kind }, html("b", {}, words), inputs(observation, entry));
  row.append(button("✕", () => (row.remove(), changed()), { "aria-label": "Remove" }));
  row.oninput = ({ target }) => follow?.(observation, row, target.name);
  follow?.(observation, row, null);
  return row;
}

const changed = () => part("rows").dispatchEvent(new Event("input", { bubbles: true }));

function addEntry(observation, kind, entry = {}, hearFirst = true) {
  const row = part("rows").appendChild(entryRow(observation, kind, entry));
  // Whoever names a price can hear the answer first.
  const more = inputOf(part("controls"), "keep_talking");
  if (more && inputOf(row, "compensation")) more.checked = hearFirst;
  changed();
  row.scrollIntoView({ block: "nearest" });
}

function entryList(observation, action, kinds) {
  const rows = kinds.map((kind) => (action[kind] ?? []).map((entry) => entryRow(observation, kind, entry)));
  const adders = kinds
    .filter((kind) => ENTRY_KINDS[kind].possible(observation))
    .map((kind) => button(`+ ${ENTRY_KINDS[kind].words}`, () => addEntry(observation, kind), { title: ENTRY_KINDS[kind].title }));
  return [html("div", { id: "rows", "data-lists": kinds.join(" ") }, rows), html("div", { class: "row small" }, adders)];
}

// A name such as promise.due is a field within a field. A hidden input is left out.
function fieldsOf(inputs) {
  const entry = {};
  for (const input of inputs) {
    if (input.closest("[hidden]") || input.value === "") continue;
    const path = input.name.split("."), name = path.pop(), holder = path.reduce((outer, step) => (outer[step] ??= {}), entry);
    if ("list" in input.dataset) holder[name] = [...(holder[name] ?? []), ...(input.checked ? [input.value] : [])];
    else holder[name] = input.type === "checkbox" ? input.checked : input.type === "number" ? Number(input.value) : input.value;
  }
  return entry;
}

function readEntries(element) {
  const action = {};
  for (const row of element.querySelectorAll(".entry[data-kind]")) {
    const entry = fieldsOf(row.querySelectorAll("[name]"));
    (action[row.dataset.kind] ??= []).push(ENTRY_KINDS[row.dataset.kind].finish?.(entry) ?? entry);
  }
  return action;
}

// Hidden inputs are disabled too, or the browser would refuse the form for what nobody can see.
function showPart(element, shown) {
  element.hidden = !shown;
  for (const input of element.querySelectorAll("[name]")) input.disabled = !shown;
}
