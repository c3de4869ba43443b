// Draws a Tuning (tuning.py): the verdict first, then how the search went.
(() => {
  const { el, fill, card, figures, table, bars, empty, chart, colours, count, percent } = Hammerprice;
  const { winner, verdict, attempts, importance, sentence } = JSON.parse(document.getElementById("data").textContent);
  const { format: figure } = new Intl.NumberFormat("en-US", { minimumSignificantDigits: 4, maximumSignificantDigits: 4 });
  const { format: short } = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
  const complete = attempts.filter((each) => !each.pruned);

  function settings({ choice: { learner, ...rest } }) {
    return Object.entries(rest).map(([name, value]) => `${name} = ${short(value)}`).join(", ") || "untuned";
  }

  function verdictCard() {
    const entries = [
      { label: "The winner", value: figure(verdict.winner), note: winner.choice.learner },
      { label: "The default", value: figure(verdict.default), note: verdict.measure },
      { label: "Trials", value: count(attempts.length), note: `${count(attempts.length - complete.length)} pruned` },
    ];
    return card("Did tuning help?", null, el("p", {}, sentence), figures(entries));
  }

  function historyCard() {
    const points = (own) => ({ x: own.map((each) => each.number), y: own.map((each) => each.error) });
    const learners = [...new Set(complete.map((each) => each.choice.learner))];
    const traces = learners.map((name) => {
      const own = complete.filter((each) => each.choice.learner === name);
      return { ...points(own), name, mode: "markers", marker: { size: 8 }, hovertext: own.map(settings) };
    });
    let least = Infinity;
    const best = points(complete.map((each) => ({ ...each, error: (least = Math.min(least, each.error)) })));
    traces.push({ ...best, name: "Best so far", mode: "lines", line: { shape: "hv", width: 1, color: colours.ink } });
    const note = `Each finished trial's ${verdict.measure} in the search's own backtests. The best is flattered by being chosen.`;
    return card("History", note, chart("Error by trial", traces, { showlegend: true, xaxis: { title: { text: "Trial" } } }));
  }

  function importanceCard() {
    const rows = Object.entries(importance).map(([label, value]) => ({ label, value, text: percent(value) }));
    const drawn = rows.length ? bars(rows) : empty("There are too few trials to tell. Run the command again.");
    return card("Which settings matter", "How sharply each sets the best trials apart from the rest, in the backtest that all of them ran.", drawn);
  }

  function trialsCard() {
    const columns = [
      { title: "Trial", cell: (each) => count(each.number) },
      { title: "Learner", cell: (each) => each.choice.learner },
      { title: verdict.measure, cell: (each) => (each.pruned ? `pruned at backtest ${each.heats}` : figure(each.error)) },
      { title: "Settings", cell: settings },
    ];
    return card("Trials", "Best first.", table(columns, attempts.toSorted((a, b) => b.heats - a.heats || a.error - b.error)));
  }

  const charts = el("div", { class: "pair" }, historyCard(), importanceCard());
  fill(document.querySelector("main"), el("h1", {}, document.title), verdictCard(), charts, trialsCard());
})();
