// The report's parts on the columns: their effects, redundancy, leakage and shift.
(() => {
  const { el, card, table, bars, figures, empty, chart, plain, colours, errors } = Hammerprice;
  const { amounts, count, percent, wholePercent, signed, spoken } = Hammerprice;
  const SHAPE_COLOURS = [colours.accent, "#3f6fa3", "#a8432f"];
  const LONGEST_TICK = 24;

  const wrapped = (text) => el("span", { class: "wrapped" }, text);
  const tick = (text) => plain(text.length > LONGEST_TICK ? `${text.slice(0, LONGEST_TICK - 1)}…` : text);
  const positions = (list) => list.map((_, at) => at);

  /** A difference of scores as a reader knows it: a share for prices, otherwise an amount. */
  function changes(target) {
    if (target.link !== "log") return { of: (score) => score, write: amounts(target).change, axis: amounts(target).axis };
    return { of: Math.expm1, write: signed(percent), axis: { tickformat: "+.2~%" } };
  }

  function effectCard({ label, kind, grid, average, curve, shapes }, target) {
    const [change, { estimate }] = [changes(target), amounts(target)];
    const isLabels = kind === "category";
    const x = isLabels ? positions(grid) : grid;
    const mode = isLabels ? "lines+markers" : "lines";
    const line = (scores, style, more) => ({ x, y: scores.map(change.of), mode, line: style, hoverinfo: "skip", ...more });
    const hovertext = grid.map((value, at) => plain(`${spoken(value)}: ${estimate(average[at])}`));
    const traces = [
      shapes.map((shape, at) =>
        shape.singles.map((single) => line(single, { color: SHAPE_COLOURS[at], width: 1 }, { mode: "lines", opacity: 0.14 })),
      ),
      shapes.map((shape, at) => line(shape.curve, { color: SHAPE_COLOURS[at], width: 2 })),
      line(curve, { color: colours.ink, width: 3.5 }, { hovertext, hoverinfo: "text" }),
    ].flat(2);
    const xaxis = isLabels
      ? { type: "linear", autotickangles: [0, -40], tickvals: x, ticktext: grid.map((value) => tick(spoken(value))) }
      : { type: kind === "date" ? "date" : "linear", ...(grid.length <= 5 && grid.every(Number.isInteger) && { tickvals: grid }) };
    const entry = (background, text) => el("li", {}, el("i", { style: { background } }), text);
    return card(
      label,
      null,
      chart(`The effect of ${label}`, traces, { xaxis, yaxis: { ...change.axis, zeroline: true } }),
      el(
        "ul",
        { class: "key note" },
        entry(colours.ink, `The average, between ${estimate(Math.min(...average))} and ${estimate(Math.max(...average))}`),
        shapes.map(({ share, mostly }, at) => entry(SHAPE_COLOURS[at], `${wholePercent(share)} of rows${mostly && ` (${mostly})`}`)),
      ),
    );
  }

  function effects({ effects: all, target }) {
    if (!all.length) return empty("No column varies enough to draw.");
    const note =
      "Each faint line is one row, with the column set to each value in turn, measured from that row's own average. " +
      "What derives from the column, such as age from a sale date, changes with it. " +
      "Rows that respond alike share a colour. The black line is the partial dependence.";
    return [el("p", { class: "note" }, note), el("div", { class: "pair effects" }, all.map((effect) => effectCard(effect, target)))];
  }

  function dendrogramChart({ columns, positions: corners, correlations }) {
    const joined = (links) => links.flatMap((link) => [...link, null]);
    const trace = { x: joined(correlations), y: joined(corners), mode: "lines", line: { width: 1.5 }, hoverinfo: "x" };
    const layout = {
      height: 80 + 17 * columns.length,
      xaxis: { range: [1.02, -0.02], side: "top", showgrid: true, hoverformat: ".3f", title: { text: "Rank correlation" } },
      yaxis: { tickvals: positions(columns), ticktext: columns.map(tick), range: [columns.length, -1], showgrid: false },
    };
    return chart("A dendrogram of the columns by rank correlation", [trace], layout);
  }

  function redundancy({ columns: { dendrogram, groups, costs }, target, evaluation: { measure } }) {
    if (!dendrogram) return empty("There are too few rows or columns to compare.");
    const write = measure === "RMSLE" ? (error) => error.toFixed(4) : errors(measure, target);
    const cost = ({ rise, uncertainty }) => `${signed(write)(rise)} ± ${write(uncertainty)}`;
    const rows = groups.flatMap((group) => group.columns.map((name, at) => ({ name, group: at ? null : group })));
    const columns = [
      { title: "Correlation", cell: ({ group }) => group && el("b", {}, group.correlation.toFixed(3)) },
      { title: "Column", cell: ({ name }) => name },
      { title: "Cost of dropping it", numeric: true, cell: ({ name }) => (Object.hasOwn(costs, name) ? cost(costs[name]) : "–") },
    ];
    return el(
      "div",
      { class: "pair" },
      card("Which columns go together", "The further left two columns join, the more alike they rank the rows.", dendrogramChart(dendrogram)),
      card(
        "What dropping each costs",
        `The rise in a small model's held-out ${measure} without that one column, and its standard error.`,
        rows.length ? table(columns, rows) : empty("No two columns are alike enough to stand in for each other."),
      ),
    );
  }

  function leakage({ columns: { strengths, blanks }, target, leak }) {
    const change = changes(target);
    const named = ({ column, verdict }) => [column, " ", verdict && el("span", { class: `level ${verdict}` }, verdict)];
    const ranking = strengths.map((each) => ({ label: named(each), value: each.explained, text: wholePercent(each.explained) }));
    ranking.push({ label: el("i", {}, "Where a leak starts"), value: leak, text: wholePercent(leak) });
    ranking.sort((one, other) => other.value - one.value);
    const columns = [
      { title: "Column", cell: (blank) => wrapped(blank.columns.join(", ")) },
      { title: "Blank in", numeric: true, cell: (blank) => wholePercent(blank.share) },
      { title: "Difference", numeric: true, cell: (blank) => change.write(change.of(blank.effect)) },
      { title: "Explains", numeric: true, cell: (blank) => wholePercent(blank.explained) },
    ];
    return el(
      "div",
      { class: "pair" },
      card(
        "One column alone",
        `How much of ${target.label} each explains by itself (R², out of fold).`,
        bars(ranking),
      ),
      card(
        "Blanks that predict",
        `How ${target.label} differs where a column is blank, among rows of one kind.`,
        blanks.length ? table(columns, blanks) : empty("No blank predicts it."),
      ),
    );
  }

  function shift({ columns: { shift: found }, period }) {
    if (!found) return empty("There are too few rows to compare the newer with the older.");
    const columns = [
      { title: "Column", cell: (each) => each.column },
      { title: "What changed", cell: (each) => wrapped(each.change) },
      { title: "AUC alone", numeric: true, cell: (each) => each.alone.toFixed(2) },
      { title: "AUC lost if shuffled", numeric: true, cell: (each) => Math.max(each.reliance, 0).toFixed(3) },
    ];
    return card(
      "Can a forest tell newer rows from older ones?",
      period ? "It sees neither the outcome nor the date." : "With no date, the newer rows are the last ones of the file.",
      figures([
        { label: "AUC", value: found.auc.toFixed(2), note: "0.5 is a coin toss, 1 is certainty" },
        { label: "Older rows", value: count(found.old) },
        { label: "Newer rows", value: count(found.new) },
      ]),
      found.columns.length ? table(columns, found.columns) : el("p", { class: "note" }, "No single column gives it away."),
    );
  }

  Object.assign(Hammerprice.parts, { effects, redundancy, leakage, shift });
})();
