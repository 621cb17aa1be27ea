// How a person states a move. An environment's controls.js replaces what it needs of `controls`.

const hint = (...words) => html("p", { class: "hint" }, words);
const labelled = (words, ...inputs) => html("label", {}, `${words} `, inputs);
// A list that folds. The page keeps it open from move to move, by its name.
const folded = (name, title, ...content) => html("details", { "data-name": name }, html("summary", {}, title), content);
const rulesNote = (...paragraphs) => folded("rules", "The rules", paragraphs.map((words) => hint(words)));
const button = (words, onclick, attributes = {}) => Object.assign(html("button", { type: "button", ...attributes }, words), { onclick });
const tick = (name, on, value = null) => html("input", { type: "checkbox", name, value, checked: on ? "" : null });

function amount(name, value, attributes = {}) {
  return html("input", { type: "number", name, value, min: 0, required: "", ...attributes });
}

// `options` are values, or pairs of a value and its words.
function withOptions(select, options, chosen) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  select.replaceChildren(...pairs.map(([value, words]) => html("option", { value }, words)));
  select.selectedIndex = Math.max(0, pairs.findIndex(([value]) => value === chosen));
  return select;
}

const choice = (name, options, chosen) => withOptions(html("select", { name, required: "" }), options, chosen);

const controls = {
  // What the person is to achieve.
  goal: (observation, description) => `${description} Earn as much reward as you can.`,
  prompt: () => "Your move",
  stepWords: () => "Play this move",
  scoreWords: "The score is the same on a scale from 0 to 1, with the baseline at 0.05.",
  // What the main seat is called, and who plays it by default, when the person takes another.
  mainRole: "main player",
  mainPolicy: null,
  // Figures to show in place of the drawing, if any.
  board: () => [],
  // Called whenever the drawing is new.
  decorate: () => {},
  // The inputs, filled in with `action`. A third argument is the person's last move.
  build: (observation, action) => [
    html("textarea", { rows: 10, "aria-label": "The action as JSON" }, JSON.stringify(action, null, 1)),
  ],
  // The action that the inputs within `element` now state.
  read: (element) => JSON.parse(element.querySelector("textarea").value),
};
