// The form that describes a lot, made from /schema: a few fields on show, and the rest folded away.
import { Combobox } from "./combobox.js";
import { field, select, uniqueId } from "./controls.js";
import { isFlag } from "./model.js";

const { el } = Hammerprice;

export class LotForm {
  #fields = new Map();

  constructor(model, onChange) {
    Object.assign(this, { model, onChange });
    const others = model.schema.columns.filter((column) => !model.asked.includes(column));
    this.tally = el("span", { class: "note" });
    this.others = el(
      "div",
      { class: "fields" },
      others.map((column) => this.#field(column)),
    );
    this.folded = el(
      "details",
      { hidden: !others.length },
      el("summary", {}, "More details ", this.tally),
      this.others,
    );
    const asked = el(
      "div",
      { class: "fields" },
      model.asked.map((column) => this.#field(column)),
    );
    this.node = el(
      "form",
      { class: "stack", onsubmit: (event) => event.preventDefault() },
      asked,
      this.folded,
    );
  }

  /** The fields that are not blank, as text. */
  get lot() {
    const values = [...this.#fields].map(([name, { control }]) => [name, control.value.trim()]);
    return Object.fromEntries(values.filter(([, value]) => value));
  }

  set lot(lot) {
    for (const [name, { control }] of this.#fields)
      put(control, Object.hasOwn(lot, name) ? String(lot[name]) : "");
  }

  /** Shows in each blank field what the model assumed, and marks the fields that it doubts or cannot read. */
  annotate({ assumed = {}, warnings = [], errors = [] }) {
    const tally = { given: 0, assumed: 0 };
    for (const [name, node] of this.#fields) {
      const { control, fault } = node;
      const isAssumed = Object.hasOwn(assumed, name);
      const error = errors.find((each) => each.column === name);
      hint(node, isAssumed ? `Assumed: ${this.model.show(name, assumed[name])}` : "Not given");
      node.classList.toggle("assumed", isAssumed);
      node.classList.toggle(
        "doubted",
        warnings.some((each) => each.column === name),
      );
      control.ariaInvalid = error ? "true" : null;
      fault.textContent = error?.message ?? "";
      if (!this.others.contains(node)) continue;
      this.folded.open ||= Boolean(error);
      if (isAssumed || control.value) tally[isAssumed ? "assumed" : "given"] += 1;
    }
    const counts = Object.entries(tally).filter(([, count]) => count);
    this.tally.textContent = counts.map(([word, count]) => `${count} ${word}`).join(", ");
  }

  #field(column) {
    const isKey = this.model.schema.keys.includes(column.name);
    const isSearched =
      column.kind === "category" && (isKey || !column.labels) && column.name !== this.model.schema.group;
    const control = isSearched ? textBox({ spellcheck: "false" }) : controlFor(this.model, column);
    const search =
      isSearched && new Combobox(control, this.model, column, (group) => this.#change(column, group));
    const fault = el("p", { class: "fault", id: uniqueId() });
    const aside = column.kind === "date" && el("p", { class: "note" });
    control.name = column.name;
    control.setAttribute("aria-describedby", fault.id);
    control.addEventListener("input", () => this.#change(column));
    const node = Object.assign(field(column.label, control, search && search.list, aside, fault), {
      fault,
      aside,
    });
    node.classList.toggle("key", isKey);
    this.#fields.set(column.name, node);
    return node;
  }

  /** Naming another kind of lot drops the folded names of the old kind, which would contradict it. */
  #change(column, group = null) {
    const { keys, group: groupColumn } = this.model.schema;
    if (keys.includes(column.name) && this.model.asked.includes(column)) {
      for (const node of [...keys, groupColumn].map((name) => this.#fields.get(name))) {
        if (this.others.contains(node ?? null)) put(node.control, "");
      }
    }
    if (group) put(this.#fields.get(groupColumn).control, group);
    this.onChange();
  }
}

function textBox(attributes) {
  return el("input", { type: "text", autocomplete: "off", ...attributes });
}

function controlFor(model, column) {
  const levels = isFlag(column) ? [0, 1] : column.labels;
  if (levels)
    return select([["", "Not given"], ...levels.map((level) => [level, model.show(column.name, level)])]);
  if (column.kind === "date") return el("input", { type: "date", max: "9999-12-31" });
  return textBox({ inputmode: column.kind === "number" && column.min >= 0 && "decimal" });
}

/** A value from an address or a file is never dropped: a control that cannot hold it makes room. */
function put(control, value) {
  control.value = value;
  if (control.value === value) return;
  if (control instanceof HTMLSelectElement) control.append(el("option", { value }, value));
  else control.type = "text";
  control.value = value;
}

/** What stands for a blank. A date box has no place for it, so there it goes underneath. */
function hint({ control, aside }, text) {
  if (aside) aside.textContent = control.value ? "" : text;
  else if (control instanceof HTMLSelectElement) control.options[0].textContent = text;
  else control.placeholder = text;
}
