// One version of one model. Every question names the version, so a page never mixes two.
import { ask, send } from "./service.js";

const { amounts, count, day, spoken } = Hammerprice;
const LAST_YEAR = 2200; // a column that goes past it holds no years, so its thousands are marked

export class Model {
  #groupTitles;

  /** `schema` is the answer of /schema, and the rest is the model's own entry in /models. */
  constructor(schema, { versions, refused }) {
    Object.assign(this, { schema, versions, refused });
    this.name = schema.model.name;
    this.version = versions.find((each) => each.version === schema.model.version);
    this.amounts = amounts(schema.target);
    this.#groupTitles = new Map(Object.entries(schema.group_titles));
    this.isChance = schema.target.kind === "yes/no";
    this.words = this.isChance
      ? { lot: "case", lots: "cases", sales: "cases", estimate: "chance" }
      : { lot: "lot", lots: "lots", sales: "sales", estimate: "estimate" };
    this.asked = [...new Set(schema.ask_for)].map((name) => this.column(name));
  }

  column(name) {
    return this.schema.columns.find((column) => column.name === name);
  }

  /** A column's value as a reader sees it. */
  show(name, value) {
    const column = this.column(name);
    if (!column || value === null || value === undefined) return spoken(value);
    if (name === this.schema.group) return this.#groupTitles.get(value) ?? value;
    if (column.kind === "date") return day(value);
    if (isFlag(column)) return ["No", "Yes"][value] ?? spoken(value);
    return column.whole && column.max > LAST_YEAR && Number.isInteger(value) ? count(value) : spoken(value);
  }

  ask(route, options, request) {
    return ask(route, this.#naming(options), request);
  }

  send(route, options, request) {
    return send(route, this.#naming(options), request);
  }

  /** A question about one lot of the form, whose numbers have a decimal point whatever the training file had. */
  askAbout(lot, route, options, signal) {
    return this.ask(route, { ...options, decimal: "." }, { rows: lot, signal });
  }

  #naming(options) {
    return { model: this.name, version: this.version.version, ...options };
  }
}

/** Whether a curve along this column is a line, and not a few separate levels. */
export function isMeasure(column) {
  return column.kind !== "category" && !isFlag(column);
}

export function isFlag(column) {
  return column.whole && column.min === 0 && column.max === 1;
}

/** A result's lot as the model saw it, by column: what was given, and what was assumed. */
export function completed(result) {
  return new Map(Object.entries({ ...result.given, ...result.assumed }));
}
