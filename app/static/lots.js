// A scored file as a table, a page at a time. Each row leads to its own appraisal.
import { addressOf } from "./address.js";
import { choice, confidenceBadge } from "./controls.js";
import { faultText } from "./panel.js";

const { el, fill, card, table, empty, count } = Hammerprice;
const PAGE = 25;

const SELECTIONS = {
  "All, in the file's order": (rows) => rows,
  "Highest first": (rows) => rows.filter((row) => !row.errors).sort((a, b) => b.prediction - a.prediction),
  "With warnings": (rows) => rows.filter((row) => row.warnings?.length),
  Unreadable: (rows) => rows.filter((row) => row.errors),
};

export function lotsCard(model, results) {
  const all = results.map((result, at) => ({
    ...result,
    place: result.line ? `Line ${result.line}` : `Row ${at + 1}`,
  }));
  const columns = columnsOf(model, all);
  const [body, position] = [el("div"), el("span", { class: "note", role: "status" })];
  const back = el("button", { onclick: () => turnTo(first - PAGE) }, "Previous");
  const next = el("button", { onclick: () => turnTo(first + PAGE) }, "Next");
  let [rows, first] = [all, 0];

  function turnTo(start) {
    first = start;
    const page = rows.slice(first, first + PAGE);
    fill(body, page.length ? table(columns, page) : empty("There are none."));
    position.textContent = page.length
      ? `${count(first + 1)}–${count(first + page.length)} of ${count(rows.length)}`
      : "";
    back.disabled = first === 0;
    next.disabled = first + PAGE >= rows.length;
  }

  const selection = choice(
    "Show",
    Object.keys(SELECTIONS).map((name) => [name, name]),
    (name) => {
      rows = SELECTIONS[name](all);
      turnTo(0);
    },
  );
  selection.classList.add("inline");
  turnTo(0);
  const bar = el("div", { class: "toolbar" }, selection, el("div", { class: "pager" }, position, back, next));
  return card("Results", "Open a row to see its appraisal.", bar, body);
}

function columnsOf(model, rows) {
  const { amounts, schema } = model;
  const answered = (title, cell, numeric) => ({
    title,
    numeric,
    cell: (row) => (row.errors ? "" : cell(row)),
  });
  const given = ({ name, label }) => ({
    title: label,
    cell: (row) => (Object.hasOwn(row.given, name) ? model.show(name, row.given[name]) : "–"),
  });
  return [
    { title: "Open", cell: opener },
    given(model.asked[0]),
    answered(
      model.isChance ? "Chance" : "Estimate",
      (row) => el("strong", {}, amounts.estimate(row.prediction)),
      true,
    ),
    schema.has_interval &&
      answered(
        "90% range",
        ({ interval }) => [interval.low, interval.high].map(amounts.estimate).join(" – "),
        true,
      ),
    {
      title: "Confidence",
      cell: (row) =>
        row.errors ? el("span", { class: "badge low" }, "Unreadable") : confidenceBadge(row.confidence),
    },
    rows.some((row) => row.id !== null) && { title: schema.id, cell: (row) => String(row.id ?? "") },
    ...model.asked.slice(1).map(given),
    rows.some((row) => row.errors ?? row.warnings.length) && { title: "Notes", cell: notes },
  ];
}

function opener({ given, place }) {
  return Object.keys(given).length ? el("a", { href: addressOf("appraise", given) }, place) : place;
}

function notes({ errors, warnings }) {
  const remarks = (texts) =>
    el(
      "div",
      { class: "note remark" },
      texts.map((text) => el("p", {}, text)),
    );
  if (errors) return remarks(errors.map(faultText));
  const summary = el("summary", {}, warnings.length === 1 ? "1 warning" : `${warnings.length} warnings`);
  return warnings.length > 0 && el("details", {}, summary, remarks(warnings.map((each) => each.message)));
}
