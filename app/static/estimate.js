// One result of /predict: the price or chance, its range, how sure it is, and what is doubtful.
import { confidenceBadge } from "./controls.js";
import { completed } from "./model.js";

const { el, wholePercent } = Hammerprice;

export function estimateCard(model, result) {
  const { target } = model.schema;
  const figure = el(
    "div",
    {},
    el(
      "p",
      { class: "eyebrow" },
      `${target.label} · ${model.isChance ? `chance of “${model.amounts.exact(1)}”` : "estimate"}`,
    ),
    el("p", { class: "price" }, model.amounts.estimate(result.prediction)),
    confidenceBadge(result.confidence, " confidence"),
  );
  return el(
    "section",
    { class: "card", "aria-label": "Estimate" },
    lotTitle(model, result),
    el("div", { class: "verdict" }, figure, gauge(model, result)),
    result.warnings.length > 0 &&
      el(
        "ul",
        { class: "warnings" },
        result.warnings.map((each) => el("li", {}, each.message)),
      ),
  );
}

/** What kind of lot the model took it for, where the model knows kinds. */
function lotTitle(model, result) {
  const lot = completed(result);
  const { keys, group } = model.schema;
  const key = model.asked.find((column) => keys.includes(column.name));
  const names = [...new Set([key?.name, group])]
    .filter((name) => lot.has(name))
    .map((name) => model.show(name, lot.get(name)));
  return names.length > 0 && el("h1", {}, names[0], " ", names[1] && el("span", {}, names[1]));
}

function gauge(model, { prediction, interval }) {
  if (model.isChance)
    return scale(prediction, [0, 1].map(model.amounts.exact), "The mean vote of the forest's trees.");
  if (!interval) return null;
  const { low, high, level } = interval;
  const place = high > low ? (prediction - low) / (high - low) : 0.5;
  const note = `About ${wholePercent(level)} of lots like this one sell in this range.`;
  return scale(place, [low, high].map(model.amounts.estimate), note);
}

function scale(place, ends, note) {
  return el(
    "div",
    { class: "range" },
    el(
      "p",
      { class: "ends" },
      ends.map((end) => el("span", {}, end)),
    ),
    el("div", { class: "span" }, el("span", { class: "pin", style: { left: `${100 * place}%` } })),
    el("p", { class: "note" }, note),
  );
}
