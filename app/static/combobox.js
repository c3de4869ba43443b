// Suggests a column's labels under a text box as one types: the combobox pattern of WAI-ARIA.
import { uniqueId } from "./controls.js";
import { ServiceError } from "./service.js";

const { el, fill, count } = Hammerprice;
const SUGGESTIONS = 8;

export class Combobox {
  #found = [];
  #active = -1;
  #search = null;
  #foundFor = ""; // the text that the list answers; quick typing runs ahead of it

  /** `onPick(group)` hears of a choice. The group is null unless the label names lots of several groups. */
  constructor(input, model, column, onPick) {
    Object.assign(this, { input, model, column, onPick });
    this.list = el("ul", {
      id: uniqueId(),
      class: "suggestions",
      role: "listbox",
      tabindex: -1,
      hidden: true,
    });
    this.list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus in the box
    Object.assign(input, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false" });
    input.setAttribute("aria-controls", this.list.id);
    input.addEventListener("input", () => this.#suggest());
    input.addEventListener("click", () => this.#suggest());
    input.addEventListener("blur", () => this.#close());
    input.addEventListener("keydown", (event) => this.#press(event));
  }

  async #suggest() {
    this.#search?.abort();
    const { signal } = (this.#search = new AbortController());
    const route = `schema/${encodeURIComponent(this.column.name)}`;
    const q = this.input.value;
    try {
      this.#open((await this.model.ask(route, { q, limit: SUGGESTIONS }, { signal })).labels);
      this.#foundFor = q;
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof ServiceError)) throw error;
      this.#close(); // the estimate beside the form says what is wrong
    }
  }

  #open(found) {
    const groupOf = ({ group }) => (group ? `${this.model.show(this.model.schema.group, group)} · ` : "");
    const option = (each) =>
      el(
        "li",
        { id: uniqueId(), role: "option", onclick: () => this.#pick(each) },
        el("strong", {}, each.label),
        el("span", { class: "note" }, `${groupOf(each)}${count(each.count)} on record`),
      );
    this.#found = found;
    fill(this.list, found.map(option)).hidden = !found.length;
    this.input.ariaExpanded = String(found.length > 0);
    this.#activate(-1);
  }

  #close() {
    this.#search?.abort();
    this.#open([]);
  }

  #activate(at) {
    this.#active = at;
    [...this.list.children].forEach((option, place) => (option.ariaSelected = String(place === at)));
    this.input.setAttribute("aria-activedescendant", this.list.children[at]?.id ?? "");
    this.list.children[at]?.scrollIntoView({ block: "nearest" });
  }

  #pick({ label, group }) {
    const isShared = this.#found.filter((each) => each.label === label).length > 1;
    this.#close();
    this.input.value = label;
    this.onPick(isShared ? group : null);
  }

  #press(event) {
    const size = this.#found.length;
    const isCurrent = this.#foundFor === this.input.value;
    if (event.key === "ArrowDown" && !size) this.#suggest();
    else if (event.key === "ArrowDown") this.#activate((this.#active + 1) % size);
    else if (event.key === "ArrowUp" && size) this.#activate((Math.max(this.#active, 0) + size - 1) % size);
    else if (event.key === "Enter" && size && isCurrent) this.#pick(this.#found[Math.max(this.#active, 0)]);
    else if (event.key === "Enter" || event.key === "Escape") this.#close();
    else return;
    event.preventDefault();
  }
}
