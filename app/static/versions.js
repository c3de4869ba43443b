// The Model view: what the model is, how it did on held-out sales, and its other versions.
import { namingOf } from "./frame.js";
import { Panel } from "./panel.js";

const { el, card, table, count, day, percent, errors, drawEvaluation } = Hammerprice;

export function modelView(model) {
  const report = el("a", { href: `report?${namingOf(model)}` }, "Open as a report");
  return {
    node: el(
      "div",
      { class: "stack" },
      modelHeading(model, report),
      versionsCard(model),
      evaluationPanel(model),
    ),
  };
}

export function reportPage(model) {
  document.title = `Report · ${model.name} · Hammerprice`;
  return [modelHeading(model), evaluationPanel(model)];
}

function modelHeading({ name, version, schema, words }, aside) {
  const period = version.first_sale ? `, ${day(version.first_sale)} to ${day(version.last_sale)}` : "";
  const learned = `${schema.target.label}, learned from ${count(version.sales)} ${words.sales}${period}.`;
  const title = el("h1", {}, `${name}, version ${version.version}`);
  return el("header", { class: "heading" }, el("div", {}, title, el("p", { class: "note" }, learned)), aside);
}

function evaluationPanel(model) {
  const panel = new Panel();
  panel.load(async (signal) => {
    const { importance } = await model.ask("importance", {}, { signal });
    const { evaluation } = model.version;
    const groups = evaluation.by_group.map((each) => ({
      ...each,
      label: model.show(model.schema.group, each.label),
    }));
    return drawEvaluation(el("div"), { ...evaluation, by_group: groups, importance }, model.schema.target);
  });
  return panel.node;
}

function versionsCard(model) {
  const sound = (title, cell, numeric) => ({
    title,
    numeric,
    cell: (each) => (each.damaged ? "" : cell(each)),
  });
  const error = ({ evaluation: { measure, error } }) =>
    error === null ? "not judged" : `${errors(measure, model.schema.target)(error)} ${measure}`;
  const columns = [
    { title: "Version", cell: (each) => versionCell(model, each) },
    sound("Trained", (each) => day(each.trained_at)),
    sound("Learner", (each) => each.learner),
    model.schema.date && sound("Data up to", (each) => day(each.last_sale)),
    sound("Rows", (each) => count(each.sales), true),
    sound("Error", error, true),
    model.schema.has_interval &&
      sound("Inside 90%", (each) => percent(each.evaluation.overall?.coverage_90), true),
  ];
  const note = "Each version was judged on its own held-out rows, so their errors compare only roughly.";
  const refusal =
    model.refused && el("p", { class: "alert" }, `A promoted version was refused. ${model.refused}`);
  return card(
    "Versions",
    model.versions.length > 1 && note,
    refusal,
    table(columns, model.versions.toReversed()),
  );
}

function versionCell(model, version) {
  const title = `Version ${version.version}`;
  const canOpen = version !== model.version && !version.damaged;
  return [
    canOpen ? el("a", { href: `?${namingOf(model, version)}#model` }, title) : el("strong", {}, title),
    version.live && el("span", { class: "badge high" }, "Live"),
    version.simulated && el("span", { class: "badge medium" }, "Simulated"),
    version.damaged && [
      el("span", { class: "badge low" }, "Damaged"),
      el("p", { class: "note remark" }, version.damaged),
    ],
  ];
}
