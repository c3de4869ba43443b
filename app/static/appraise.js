// The Appraise view: describe a lot, and see what it will fetch, why, and what would change it.
import { remember } from "./address.js";
import { comparablesTable } from "./comparables.js";
import { estimateCard } from "./estimate.js";
import { LotForm } from "./form.js";
import { Panel } from "./panel.js";
import { ServiceError } from "./service.js";
import { waterfall } from "./waterfall.js";
import { whatIfCards } from "./whatif.js";

const { el, card, empty } = Hammerprice;
const TYPING_PAUSE_MS = 150;
const REASONS = 7;
const COMPARABLES = 6;

export function appraiseView(model) {
  const { words, schema } = model;
  const [estimate, reasons, comparables] = [new Panel(), new Panel(), new Panel()];
  const whatIf = whatIfCards(model);
  const ticker = el("output", { class: "ticker" });
  const details = el(
    "div",
    { class: "stack" },
    card(
      `Why this ${words.estimate}`,
      `From a typical ${words.lot} to this one, in rounded steps.`,
      reasons.node,
    ),
    whatIf.node,
    schema.has_comparables &&
      card(`Comparable ${words.sales}`, "Closest first, with differences highlighted.", comparables.node),
  );

  let pause = null;
  const form = new LotForm(model, () => {
    clearTimeout(pause);
    pause = setTimeout(update, TYPING_PAUSE_MS);
  });

  function update() {
    const lot = form.lot;
    remember("appraise", lot);
    estimate.load(async (signal) => {
      const result = await appraise(lot, signal).catch((error) => {
        if (!signal.aborted) reflect({ errors: error.errors });
        throw inFormsWords(model, error);
      });
      reflect(result);
      if (!result.given)
        return card("Nothing to go on", null, empty(`Tell the form something about the ${words.lot}.`));
      explain(lot, result);
      return estimateCard(model, result);
    });
  }

  async function appraise(lot, signal) {
    return Object.keys(lot).length ? answer(lot, "predict", { echo: true }, signal) : {};
  }

  async function answer(lot, route, options, signal) {
    return (await model.askAbout(lot, route, options, signal)).results[0];
  }

  /** With no estimate, the last lot's details must not stay on show. */
  function reflect(result) {
    form.annotate(result);
    details.hidden = !result.given;
    ticker.value = result.given ? `${words.estimate} ${model.amounts.estimate(result.prediction)}` : "";
  }

  function explain(lot, result) {
    reasons.load(async (signal) => waterfall(model, await answer(lot, "explain", { top: REASONS }, signal)));
    whatIf.show(lot, result);
    if (!schema.has_comparables) return;
    comparables.load(async (signal) => {
      const found = await answer(lot, "comparables", { k: COMPARABLES }, signal);
      return comparablesTable(model, result, found.comparables);
    });
  }

  function describe(lot) {
    form.lot = lot;
    update();
  }

  let isNew = true;
  function show(state) {
    const untouched = isNew ? schema.example : form.lot;
    isNew = false;
    describe(Object.keys(state).length ? state : untouched);
  }

  const action = (title, lot) => el("button", { class: "link", onclick: () => describe(lot) }, title);
  const actions = el(
    "p",
    { class: "actions" },
    action("Example", schema.example),
    action("Clear", {}),
    shareButton(),
  );
  const side = card(`Describe the ${words.lot}`, null, form.node, actions, ticker);
  estimate.node.classList.add("estimate");
  return {
    node: el("div", { class: "appraise" }, side, el("div", { class: "stack" }, estimate.node, details)),
    show,
  };
}

/** The service names a column as a file would. The form knows it by its label. */
function inFormsWords(model, error) {
  const relabel = (fault) => ({ ...fault, column: model.column(fault.column)?.label ?? fault.column });
  return error.errors ? new ServiceError(error.message, error.errors.map(relabel)) : error;
}

/** Browsers offer the clipboard only over HTTPS or on localhost. Elsewhere the address bar serves. */
function shareButton() {
  if (!navigator.clipboard) return null;
  const button = el("button", { class: "link", "aria-live": "polite" }, "Copy link");
  button.addEventListener("click", async () => {
    const copying = navigator.clipboard.writeText(location.href);
    button.textContent = await copying.then(
      () => "Copied",
      () => "Use the address bar",
    );
    setTimeout(() => (button.textContent = "Copy link"), 2_000);
  });
  return button;
}
