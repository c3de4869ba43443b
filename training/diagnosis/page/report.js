// Lays out the report: the findings, and then the parts that hold their evidence.
(() => {
  const { el, fill, card, count, day, drawEvaluation, parts } = Hammerprice;
  const report = JSON.parse(document.getElementById("data").textContent);

  const PARTS = [
    ["accuracy", "Accuracy", ({ evaluation, target }) => drawEvaluation(el("div"), evaluation, target)],
    ["baselines", "Baselines", parts.baselines],
    ["misses", "Where it misses", parts.misses],
    ["effects", "What moves the estimate", parts.effects],
    ["redundancy", "Redundant columns", parts.redundancy],
    ["leakage", "Leakage", parts.leakage],
    ["shift", "Shift", parts.shift],
  ];

  function heading({ source, target, sales, column_count: columns, period }) {
    const when = period ? `, from ${day(period[0])} to ${day(period[1])}` : "";
    return el(
      "header",
      { class: "title" },
      el("h1", {}, `Predicting ${target.label} from ${source}`),
      el("p", { class: "note" }, `A Hammerprice report. Rows: ${count(sales)}${when}. Columns read: ${count(columns)}.`),
      el("nav", { class: "contents" }, PARTS.map(([id, title]) => el("a", { href: `#${id}` }, title))),
    );
  }

  function findings({ findings: all, notes }) {
    const line = ({ level, title, text, section }) =>
      el(
        "li",
        {},
        el("span", { class: `level ${level}` }, level),
        el("div", {}, el("h3", {}, el("a", { href: `#${section}` }, title)), el("p", {}, text)),
      );
    return card("Findings", null, el("ul", { class: "findings" }, all.map(line)), notes.map((note) => el("p", { class: "note" }, note)));
  }

  const part = ([id, title, draw]) => el("section", { id, class: "part stack" }, el("h2", {}, title), draw(report));
  fill(document.querySelector("main"), heading(report), findings(report), PARTS.map(part));
})();
