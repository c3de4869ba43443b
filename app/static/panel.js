// A part of a page that waits for the service: it shows that it is loading, then its content or what went wrong.
import { ServiceError } from "./service.js";

const { el, fill } = Hammerprice;
const ERRORS_SHOWN = 5;

export class Panel {
  #latest = null;

  constructor(node = el("div")) {
    this.node = node;
    node.classList.add("panel", "stack");
  }

  /** Shows what `make(signal)` resolves to. The old content stays meanwhile, and a later call overtakes this one. */
  async load(make) {
    this.#latest?.abort();
    const { signal } = (this.#latest = new AbortController());
    this.node.setAttribute("aria-busy", "true");
    const content = await make(signal).catch(
      (error) => signal.aborted || failure(error, () => this.load(make)),
    );
    if (signal.aborted) return;
    fill(this.node, content).removeAttribute("aria-busy");
  }
}

function failure(error, retry) {
  if (!(error instanceof ServiceError)) reportError(error);
  const faults = error.errors ?? [];
  return el(
    "div",
    { class: "alert", role: "alert" },
    faults.length
      ? faults.slice(0, ERRORS_SHOWN).map((fault) => el("p", {}, faultText(fault)))
      : el("p", {}, error.message),
    !faults.length && el("button", { type: "button", onclick: retry }, "Try again"),
  );
}

export function faultText({ column, message }) {
  return column ? `${column}: ${message}` : message;
}
