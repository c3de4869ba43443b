// What the same lot would fetch with one column changed, with the lot itself marked on each curve.
import { curveAxis, targetAxis } from "./axes.js";
import { columnChoice } from "./controls.js";
import { completed, isMeasure } from "./model.js";
import { Panel } from "./panel.js";

const { el, card, chart, plain, colours } = Hammerprice;
const MOST_LEVELS = 12;

export function whatIfCards(model) {
  const numbers = model.asked.filter((column) => column.kind === "number" && isMeasure(column));
  const columns = [...new Set([...numbers, ...model.asked, ...model.schema.columns])].slice(0, 2);
  const curves = columns.map((column) => whatIf(model, column));
  const note = `The same ${model.words.lot} with one thing changed. The gold mark is where it stands now.`;
  return {
    node: card(
      "What if",
      note,
      el(
        "div",
        { class: "pair" },
        curves.map((curve) => curve.node),
      ),
    ),
    show: (...appraisal) => curves.forEach((curve) => curve.show(...appraisal)),
  };
}

function whatIf(model, first) {
  const panel = new Panel();
  let redraw = null;
  const chooser = columnChoice("Change", model, () => redraw());
  chooser.control.value = first.name;
  chooser.classList.add("inline");

  function show(lot, result) {
    redraw = () =>
      panel.load((signal) => curve(model, model.column(chooser.control.value), lot, result, signal));
    redraw();
  }

  return { node: el("div", { class: "stack" }, chooser, panel.node), show };
}

async function curve(model, column, lot, result, signal) {
  const known = completed(result);
  const points = column.kind === "category" ? MOST_LEVELS : null;
  const options = { feature: column.name, points, where: sameGroup(model, column, known) };
  const { grid, average } = await model.askAbout(lot, "pdp", options, signal);
  const own = known.get(column.name) ?? null;
  // A point of the curve is what /predict answers, so the lot's own value belongs on it.
  const prices = new Map(grid[0].map((value, at) => [value, average[at]])).set(own, result.prediction);
  return drawCurve(model, column, prices, own);
}

/** Keeps the grid to values that the lot's own group has had. */
function sameGroup(model, column, known) {
  const { group, keys } = model.schema;
  const isKnown = model.column(group)?.labels?.includes(known.get(group));
  return isKnown && column.name !== group && !keys.includes(column.name)
    ? `${group}:${known.get(group)}`
    : null;
}

function drawCurve(model, column, prices, own) {
  const isLine = isMeasure(column);
  const values = [...prices.keys()].filter((value) => !isLine || value !== null);
  if (isLine) values.sort((a, b) => (a < b ? -1 : 1));
  const { x, layout: xaxis } = curveAxis(model, column, values);
  const said = (value) => `${model.show(column.name, value)}: ${model.amounts.estimate(prices.get(value))}`;
  const trace = (chosen, x, style) => ({
    x,
    y: chosen.map((value) => prices.get(value)),
    hovertext: chosen.map(said).map(plain),
    hoverinfo: "text",
    ...style,
  });
  const line = trace(values, x, {
    mode: isLine ? "lines" : "markers",
    line: { width: 2.5 },
    marker: { size: 9 },
  });
  const gold = { color: colours.accent, size: 14, line: { color: "#fff", width: 2 } };
  const mark = values.includes(own)
    ? trace([own], [x[values.indexOf(own)]], { mode: "markers", marker: gold })
    : trace([own, own], [x[0], x.at(-1)], { mode: "lines", line: { color: colours.accent, dash: "dash" } });
  const description = `${column.label}. ${[values[0], values.at(-1)].map(said).join(". ")}. Now ${said(own)}.`;
  return chart(description, [line, mark], { xaxis, yaxis: targetAxis(model), height: 240 });
}
