// The report's parts on the model: its baselines and learning curves, and where it misses.
(() => {
  const { el, card, table, chart, plain, colours, errors, errorAxis, accuracyTable } = Hammerprice;
  const { amounts, count, percent, spoken } = Hammerprice;

  function drawnTree(root, target) {
    const all = (branch) => [branch.estimate, ...branch.branches.flatMap(all)];
    const [least, most] = [Math.min(...all(root)), Math.max(...all(root))];
    function fork({ rule, sales, estimate, branches }) {
      const background = `rgba(29, 92, 75, ${(0.3 * (estimate - least)) / (most - least || 1)})`;
      const outcome = [el("b", {}, amounts(target).estimate(estimate)), ` · ${count(sales)} rows`];
      const node = el("div", { class: "node", style: { background } }, el("p", {}, rule), outcome);
      return el("div", { class: "fork" }, node, branches.length > 0 && el("div", { class: "twigs" }, branches.map(fork)));
    }
    return el("div", { class: "scroller", tabindex: 0 }, el("div", { class: "tree" }, fork(root)));
  }

  function learningCurve(title, note, steps, unit, measure, target) {
    const error = errors(measure, target);
    const x = steps.map((step) => step.size);
    const line = (name, field, style) => ({
      x,
      y: steps.map((step) => step[field]),
      name,
      mode: "lines+markers",
      hovertext: steps.map((step) => plain(`${count(step.size)} ${unit}: ${error(step[field])}`)),
      hoverinfo: "text",
      line: style,
    });
    const traces = [line("Held out", "held_out"), line("Training", "training", { color: colours.accent, dash: "dot" })];
    const xaxis = { type: "log", tickvals: x, ticktext: x.map(count), title: { text: unit } };
    return card(title, note, chart(title, traces, { showlegend: true, xaxis, yaxis: errorAxis(measure, target) }));
  }

  function baselines({ ladder, target, evaluation: { measure } }) {
    const error = errors(measure, target);
    const column = (title, field) => ({ title, numeric: true, cell: (row) => error(row[field]) });
    const columns = [
      { title: "Answering with", cell: (row) => row.label },
      column("Training", "training"),
      column("Out of bag", "out_of_bag"),
      column("Held out", "held_out"),
    ];
    const split = ladder.split.branches.map((side) => `${side.rule} → ${amounts(target).estimate(side.estimate)}`);
    return [
      card(
        "From no model to the whole one",
        `The ${measure} on the rows that each learned from, and on ${ladder.held_out} that it did not. ` +
          "A held-out error well above the out-of-bag one means that the held-out rows are of another kind.",
        table(columns, ladder.errors),
        split.length > 0 && el("p", { class: "note" }, `The best single split is ${split.join("; ")}.`),
      ),
      card("The small tree", "Read from the left. Each box has the typical outcome of its rows.", drawnTree(ladder.tree, target)),
      el(
        "div",
        { class: "pair" },
        learningCurve("Would more trees help?", `The plain forest's ${measure}.`, ladder.by_trees, "trees", measure, target),
        learningCurve("Would more sales help?", `The model's ${measure}.`, ladder.by_sales, "sales", measure, target),
      ),
    ];
  }

  function slicesCard({ label, sets, spreads }, measure, target) {
    const relative = { title: "Relative spread", numeric: true, cell: (set) => percent(spreads[sets.indexOf(set)]) };
    return card(`By ${label}`, null, accuracyTable(label, sets, measure, target, relative));
  }

  function monthsCard(months, measure, target) {
    const x = months.sets.map((set) => set.label);
    const strip = (title, y, write, yaxis) => {
      const hovertext = months.sets.map((set, at) => plain(`${set.label}: ${write(y[at])}, of ${count(set.sales)}`));
      const size = months.sets.map((set) => Math.min(3 + Math.sqrt(set.sales) / 2, 12));
      const trace = { x, y, mode: "lines+markers", marker: { size, opacity: 1 }, line: { width: 1 }, hovertext, hoverinfo: "text" };
      const layout = { height: 150, xaxis: { type: "category", nticks: 8 }, yaxis, margin: { l: 52 } };
      return y.some((value) => value !== null) && el("div", {}, el("h3", {}, title), chart(title, [trace], layout));
    };
    return card(
      "By month",
      "Larger dots stand on more sales.",
      strip(`Error (${measure})`, months.sets.map((set) => set.error), errors(measure, target), errorAxis(measure, target)),
      strip("Inside the 90% range", months.sets.map((set) => set.coverage_90), percent, { tickformat: ".2~%" }),
      strip("Relative tree spread", months.spreads, percent, { tickformat: ".2~%", rangemode: "tozero" }),
    );
  }

  function worstCard({ labels, misses }, target) {
    const { estimate, exact } = amounts(target);
    const columns = [
      misses.some((miss) => miss.id !== null) && { title: "Id", cell: (miss) => miss.id ?? "–" },
      ...labels.map((title, at) => ({ title, cell: (miss) => spoken(miss.values[at] ?? "–") })),
      { title: "Actual", numeric: true, cell: (miss) => exact(miss.actual) },
      { title: "Estimate", numeric: true, cell: (miss) => estimate(miss.estimate) },
      misses[0].low !== null && { title: "90% range", numeric: true, cell: (miss) => `${estimate(miss.low)} to ${estimate(miss.high)}` },
    ];
    return card("The worst misses", "Look here for typing errors, and for what the columns do not record.", table(columns, misses));
  }

  function misses({ misses: { by_category: categories, by_month: months, worst }, target, evaluation: { measure } }) {
    return [
      el("p", { class: "note" }, "Over the backtests together. Relative spread is how far the trees disagree, as a share of the estimate."),
      categories.map((slices) => slicesCard(slices, measure, target)),
      months && monthsCard(months, measure, target),
      worstCard(worst, target),
    ];
  }

  Hammerprice.parts = { baselines, misses };
})();
