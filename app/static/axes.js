// Where the values of a /pdp grid stand along a chart's axis.
import { isMeasure } from "./model.js";

const { plain } = Hammerprice;
const LONGEST_TICK = 18;

/** Each value at its own position, 0, 1, 2..., so that Plotly guesses nothing from a label's text. */
export function levelAxis(model, column, values, mostTicks = Infinity) {
  const stride = Math.ceil(values.length / mostTicks) || 1;
  const tickvals = values.map((_, at) => at).filter((at) => (values.length - 1 - at) % stride === 0);
  const clipped = (text) => (text.length > LONGEST_TICK ? `${text.slice(0, LONGEST_TICK - 1)}…` : text);
  const ticktext = tickvals.map((at) => plain(clipped(model.show(column.name, values[at]))));
  const fitted = { autotickangles: [0, -45, -90], ticklabeloverflow: "allow" };
  return { type: "linear", tickvals, ticktext, range: [-0.5, values.length - 0.5], ...fitted };
}

/** The layout of a curve's axis, and `x`: each value's place on it. On a measure's axis a blank has none. */
export function curveAxis(model, column, values) {
  if (!isMeasure(column)) return { x: values.map((_, at) => at), layout: levelAxis(model, column, values) };
  if (column.kind === "date") return { x: values, layout: { type: "date" } };
  const isShortCount = column.whole && Math.max(...values) - Math.min(...values) < 8; // Plotly would tick 1.5
  return { x: values, layout: { type: "linear", ...(isShortCount && { dtick: 1 }) } };
}

export function targetAxis(model) {
  return { ...model.amounts.axis, exponentformat: "none", separatethousands: true };
}
