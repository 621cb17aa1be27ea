// How a person states a move. An environment's controls.js replaces the two functions.

const part = (id) => document.getElementById(id);
const hint = (...words) => html("p", { class: "hint" }, words);
const labelled = (words, ...inputs) => html("label", {}, `${words} `, inputs);
const rulesNote = (...paragraphs) => html("details", {}, html("summary", {}, "The rules"), paragraphs.map((words) => hint(words)));

function amount(name, value, attributes = {}) {
  return html("input", { type: "number", name, value, min: 0, required: "", ...attributes });
}

// `options` are values, or pairs of a value and its words.
function choice(name, options, chosen) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  const marked = pairs.map(([value, words]) => html("option", { value, selected: value === chosen ? "" : null }, words));
  return html("select", { name, required: "" }, marked);
}

const controls = {
  // The inputs, filled in with `action`.
  build: (observation, action) => [
    html("textarea", { rows: 10, "aria-label": "The action as JSON" }, JSON.stringify(action, null, 1)),
  ],
  // The action that the inputs within `element` now state.
  read: (element) => JSON.parse(element.querySelector("textarea").value),
};
