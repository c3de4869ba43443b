// Controls that several views use. A field holds the element that it names as its `control`.
const { el } = Hammerprice;

let made = 0;

export function uniqueId() {
  return `control-${++made}`;
}

/** A caption above its control. */
export function field(caption, control, ...notes) {
  control.id ||= uniqueId();
  const node = el("div", { class: "field" }, el("label", { for: control.id }, caption), control, notes);
  return Object.assign(node, { control });
}

/** `options` are [value, text]. */
export function select(options) {
  return el(
    "select",
    {},
    options.map(([value, text]) => el("option", { value }, text)),
  );
}

export function choice(caption, options, onChoose) {
  const control = select(options);
  control.addEventListener("change", () => onChoose(control.value));
  return field(caption, control);
}

/** A choice among a model's columns, with those that a form asks for first. */
export function columnChoice(caption, model, onChoose) {
  const columns = [...new Set([...model.asked, ...model.schema.columns])];
  return choice(
    caption,
    columns.map(({ name, label }) => [name, label]),
    onChoose,
  );
}

export function confidenceBadge(grade, suffix = "") {
  return el("span", { class: `badge ${grade}` }, grade[0].toUpperCase() + grade.slice(1) + suffix);
}
