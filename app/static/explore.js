// The Explore view: what the model leans on, and how its answers move with one column or two.
import { remember } from "./address.js";
import { choice, columnChoice } from "./controls.js";
import { curveFigure, heatMap } from "./dependence.js";
import { isMeasure } from "./model.js";
import { Panel } from "./panel.js";

const { el, card, empty, importanceCard } = Hammerprice;
const SINGLE_CURVES = 30;
const MOST_LEVELS = 20;
const FEW_SALES = 2_000; // they would leave most cells of a fine heat map empty

export function exploreView(model) {
  const { words } = model;
  const [importance, curve, surface] = [new Panel(), new Panel(), new Panel()];
  const choosers = {
    column: columnChoice("Column", model, update),
    against: columnChoice("Against", model, update),
    group: groupChoice(model, update),
  };
  const [first, second = first] = new Set([
    ...model.asked.filter(isMeasure),
    ...model.asked,
    ...model.schema.columns,
  ]);
  let state = { column: first.name, against: second.name, group: "" };

  function update() {
    state = Object.fromEntries(Object.entries(choosers).map(([name, { control }]) => [name, control.value]));
    remember("explore", state);
    const { column, against, group } = state;
    const where = group ? `${model.schema.group}:${group}` : null;
    const points = model.column(column).kind === "category" ? MOST_LEVELS : null;
    curve.load(async (signal) => {
      return curveFigure(
        model,
        await model.ask("pdp", { feature: column, ice: SINGLE_CURVES, points, where }, { signal }),
      );
    });
    surface.load(async (signal) => {
      if (column === against) return empty("Choose two different columns.");
      const options = {
        feature: [column, against],
        points: model.version.sales < FEW_SALES ? 10 : null,
        where,
      };
      return heatMap(model, await model.ask("pdp", options, { signal }));
    });
  }

  /** Whatever an address leaves out, or names wrongly, stays as it was. */
  function show(wanted) {
    for (const [name, { control }] of Object.entries(choosers)) {
      control.value = wanted[name] ?? state[name];
      if (control.selectedIndex < 0) control.value = state[name];
    }
    update();
  }

  function opener({ label, columns }) {
    const column = model.asked.find(({ name }) => columns.includes(name))?.name ?? columns[0];
    const open = () => {
      show({ column });
      choosers.column.control.focus();
    };
    return el("button", { class: "link", onclick: open }, label);
  }

  importance.load(async (signal) =>
    importanceCard(await model.ask("importance", {}, { signal }), model.schema.target, opener),
  );
  const controls = (...fields) => el("div", { class: "controls" }, fields);
  const charts = el(
    "div",
    { class: "stack" },
    card(
      "One column",
      `Past ${words.sales}, each answered again with this column changed. Trust the curve least where the bars are low or sparse.`,
      controls(choosers.column, choosers.group),
      curve.node,
    ),
    card(
      "Two columns",
      `The same, with a second column. Faded cells have no past ${words.sales}.`,
      controls(choosers.against),
      surface.node,
    ),
  );
  return { node: el("div", { class: "explore" }, importance.node, charts), show };
}

function groupChoice(model, onChoose) {
  const group = model.column(model.schema.group);
  const labels = group?.labels ?? [];
  const chooser = choice(
    group?.label,
    [["", "All"], ...labels.map((label) => [label, model.show(group.name, label)])],
    onChoose,
  );
  chooser.hidden = !labels.length;
  return chooser;
}
