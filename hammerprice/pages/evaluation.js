// Draws an Evaluation (hammerprice/parts/evaluation.py): for the dashboard, `/report` and `hammerprice report` alike.
(() => {
  const { el, fill, card, figures, table, bars, empty, chart, plain, colours } = Hammerprice;
  const { amounts, count, percent, signed, wholePercent } = Hammerprice;

  const thousandths = (number) => number?.toFixed(3) ?? "–";

  /** How to write an error by this measure. */
  function errors(measure, target) {
    return { RMSE: amounts(target).estimate, "error rate": percent }[measure] ?? thousandths;
  }

  function errorAxis(measure, target) {
    return { rangemode: "tozero", ...(measure !== "RMSLE" && amounts(target).axis) };
  }

  function measureTitle(measure) {
    return measure === "error rate" ? "Error rate" : `Error (${measure})`;
  }

  function headline(evaluation, target) {
    const { measure, overall, weights } = evaluation;
    const error = errors(measure, target);
    const has = (field) => (overall?.[field] ?? null) !== null;
    const held = (level) =>
      has(`coverage_${level}`) && {
        label: `Inside the ${level}% range`,
        value: percent(overall[`coverage_${level}`]),
        note: `${level}% would be exact`,
      };
    const learners = Object.entries(weights).flatMap(([name, share]) =>
      share ? `${name} ${wholePercent(share)}` : [],
    );
    return card(
      "How well it does",
      evaluation.method,
      figures([
        has("median_miss") && {
          label: "Typical miss",
          value: percent(overall.median_miss),
          note: "half were closer",
        },
        {
          label: measureTitle(measure),
          value: error(evaluation.error),
          note: `${error(evaluation.baseline)} with no model`,
        },
        evaluation.out_of_bag !== null && { label: "Out of bag", value: error(evaluation.out_of_bag) },
        held(80),
        held(90),
        overall && { label: "Judged on", value: count(overall.sales), note: "held-out rows" },
      ]),
      learners.length > 1 && el("p", { class: "note" }, `The blend: ${learners.join(", ")}.`),
    );
  }

  /** One line for each set of sales. A figure that no set has gets no column. */
  function accuracyTable(heading, sets, measure, target, spreadColumn = null) {
    const error = errors(measure, target);
    const bias = target.link === "log" ? (log) => signed(percent)(Math.expm1(log)) : amounts(target).change;
    const column = (title, field, write) =>
      sets.some((set) => set[field] !== null) && { title, numeric: true, cell: (set) => write(set[field]) };
    const columns = [
      { title: heading, cell: (set) => set.label },
      column("Rows", "sales", count),
      column("Typical miss", "median_miss", percent),
      column(measureTitle(measure), "error", error),
      column("With no model", "baseline", error),
      column("Bias", "bias", bias),
      column("Inside 80%", "coverage_80", percent),
      column("Inside 90%", "coverage_90", percent),
      spreadColumn ?? column("Tree spread", "tree_std", target.kind === "yes/no" ? thousandths : error),
    ];
    return table(columns, sets);
  }

  function monthByMonth({ by_month: months, measure }, target) {
    if (months.length < 2) return null;
    const x = months.map((month) => plain(month.label));
    const line = (name, field, write, style) => ({
      x,
      y: months.map((month) => month[field]),
      name,
      mode: "lines+markers",
      hovertext: months.map((month) =>
        plain(`${month.label}: ${write(month[field])}, of ${count(month.sales)}`),
      ),
      hoverinfo: "text",
      line: style,
    });
    const draw = (title, note, traces, yaxis, shapes) =>
      card(
        title,
        note,
        chart(title, traces, {
          showlegend: true,
          xaxis: { type: "category", nticks: 4, tickangle: 0 },
          yaxis,
          shapes,
        }),
      );
    const error = errors(measure, target);
    const misses = [
      line("The model", "error", error),
      line("No model", "baseline", error, { color: colours.muted, dash: "dot" }),
    ];
    const ranges = [
      [90, colours.main],
      [80, colours.accent],
    ];
    const held = ranges.map(([level, color]) =>
      line(`${level}% range`, `coverage_${level}`, percent, { color }),
    );
    const aims = ranges.map(([level, color]) => ({
      type: "line",
      xref: "paper",
      x0: 0,
      x1: 1,
      y0: level / 100,
      y1: level / 100,
      line: { color, width: 1, dash: "dot" },
    }));
    return el(
      "div",
      { class: "pair" },
      draw("Error by month", `${measure}; lower is better.`, misses, errorAxis(measure, target)),
      months[0].coverage_90 !== null &&
        draw(
          "Coverage by month",
          "The share inside its range. Dotted lines are the aims.",
          held,
          { tickformat: ".2~%" },
          aims,
        ),
    );
  }

  /** The leading entries as bars, and the rest folded away. `name(entry)` is what stands beside a bar. */
  function importanceCard({ importance, measure, error }, target, name = (entry) => entry.label) {
    const [title, leading] = ["What it leans on", 12];
    if (!importance.length) return card(title, null, empty("Importance was not measured for this model."));
    const write = errors(measure, target);
    const rows = importance.map((entry) => ({
      label: name(entry),
      value: entry.permutation,
      text: write(entry.permutation),
    }));
    const columns = [
      { title: "Column", cell: name },
      {
        title: "Rise",
        numeric: true,
        cell: (entry) => `${write(entry.permutation)} ± ${write(entry.spread)}`,
      },
      { title: "Split gain", numeric: true, cell: (entry) => percent(entry.gain) },
    ];
    const effect = error === null ? `its answers move, by ${measure},` : `the held-out ${measure} rises`;
    const caveat = importance.some((entry) => entry.columns.length > 1)
      ? "Some related columns are shuffled together, as one."
      : "A column looks weaker when others can stand in for it.";
    return card(
      title,
      `How far ${effect} when a column is shuffled. ${caveat}`,
      bars(rows.slice(0, leading)),
      el(
        "details",
        {},
        el("summary", {}, `All ${importance.length}, as a table`),
        table(columns, importance),
      ),
    );
  }

  function drawEvaluation(node, evaluation, target) {
    node.classList.add("stack");
    if (evaluation.error === null) {
      const command = el("code", {}, "hammerprice evaluate FILE");
      const why = empty("This model was never judged on held-out rows. ", command, " does that.");
      return fill(node, card("How well it does", null, why), importanceCard(evaluation, target));
    }
    const slices = (title, note, heading, sets) =>
      sets.length > 0 && card(title, note, accuracyTable(heading, sets, evaluation.measure, target));
    return fill(
      node,
      headline(evaluation, target),
      monthByMonth(evaluation, target),
      slices("By confidence", "A higher grade should miss by less.", "Confidence", evaluation.by_confidence),
      slices("By group", "A bias above zero means that estimates ran high.", "Group", evaluation.by_group),
      slices("Backtests", "Each was fitted without the rows that judge it.", "Held out", evaluation.folds),
      importanceCard(evaluation, target),
    );
  }

  Object.assign(Hammerprice, { errors, errorAxis, accuracyTable, importanceCard, drawEvaluation });
})();
