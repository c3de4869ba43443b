// Answers of GET /pdp as charts: a curve above the sales behind it, and a heat map of two columns.
import { curveAxis, levelAxis, targetAxis } from "./axes.js";
import { isMeasure } from "./model.js";

const { el, chart, table, plain, colours, count, wholePercent } = Hammerprice;
const HEAT = [
  [0, "#f7efd8"],
  [0.35, "#b4cda6"],
  [0.7, "#3f8a70"],
  [1, "#12332b"],
];
const VEIL = "rgba(255, 255, 255, 0.72)";

export function curveFigure(model, answer) {
  const { amounts, words } = model;
  const column = model.column(answer.features[0]);
  const points = answer.grid[0].map((value, at) => ({
    value,
    at,
    average: answer.average[at],
    support: answer.support[at],
  }));
  const blank = isMeasure(column) && points.find((point) => point.value === null);
  const columns = [
    { title: column.label, cell: (point) => model.show(column.name, point.value) },
    { title: "Average", numeric: true, cell: (point) => amounts.estimate(point.average) },
    { title: `Past ${words.sales}`, numeric: true, cell: (point) => count(point.support) },
  ];
  return [
    curveChart(
      model,
      column,
      answer,
      points.filter((point) => point !== blank),
    ),
    blank &&
      el("p", { class: "note" }, `When it is not given: ${outcome(model, blank.average, blank.support)}.`),
    el("details", {}, el("summary", {}, "As a table"), table(columns, points)),
  ];
}

function outcome({ amounts, words }, average, support) {
  return `${amounts.estimate(average)} (past ${words.sales}: ${count(support)})`;
}

function curveChart(model, column, { average, band, support, ice }, points) {
  const { x, layout: xaxis } = curveAxis(
    model,
    column,
    points.map((point) => point.value),
  );
  const along = (values, style) => ({
    x,
    y: points.map(({ at }) => values[at]),
    mode: "lines",
    hoverinfo: "skip",
    ...style,
  });
  const said = (point) =>
    `${model.show(column.name, point.value)}: ${outcome(model, point.average, point.support)}`;
  const hover = { hovertext: points.map(said).map(plain), hoverinfo: "text" };
  const single = {
    line: { color: colours.faint, width: 1 },
    name: `Single ${model.words.lots}`,
    legendgroup: "ice",
  };
  const traces = [
    along(band.low, { line: { width: 0 }, showlegend: false }),
    along(band.high, {
      line: { width: 0 },
      fill: "tonexty",
      fillcolor: colours.wash,
      name: `Middle ${wholePercent(band.level)}`,
    }),
    ...ice.map((curve, at) => along(curve, { ...single, showlegend: at === 0 })),
    along(average, {
      mode: isMeasure(column) ? "lines" : "lines+markers",
      line: { color: colours.main, width: isMeasure(column) || column.ordered ? 3 : 0 },
      marker: { size: 9 },
      name: "Average",
      ...hover,
    }),
    along(support, {
      type: "bar",
      yaxis: "y2",
      marker: { color: colours.accent },
      name: `Past ${model.words.sales}`,
      ...hover,
    }),
  ];
  const layout = {
    height: 420,
    showlegend: true,
    legend: { itemclick: false, itemdoubleclick: false, traceorder: "normal" },
    hovermode: "closest",
    xaxis: { ...xaxis, anchor: "y2" },
    yaxis: {
      ...targetAxis(model),
      ...ratioScale(model, [band.low, band.high, ice].flat(2)),
      domain: [0.19, 1],
    },
    yaxis2: { domain: [0, 0.13], showticklabels: false, showgrid: false },
  };
  return chart(`The average ${model.words.estimate} along ${column.label}. A table follows.`, traces, layout);
}

/** Prices that differ many times over go on a log scale, where the cheap lots' curves are not flattened. */
function ratioScale(model, prices) {
  const [least, most] = [Math.min(...prices), Math.max(...prices)];
  if (model.schema.target.link !== "log" || most < 6 * least) return {};
  const tickvals = [];
  for (let decade = 10 ** Math.floor(Math.log10(least)); decade < most; decade *= 10) {
    tickvals.push(decade, 2 * decade, 5 * decade);
  }
  return {
    type: "log",
    tickvals,
    ticktext: tickvals.map(model.amounts.estimate).map(plain),
    tickprefix: "",
    ticksuffix: "",
  };
}

export function heatMap(model, { features, grid, average, support }) {
  const [across, up] = features.map((name) => model.column(name));
  const cells = (make) => grid[1].map((_, row) => grid[0].map((_, at) => make(at, row)));
  const said = (at, row) =>
    [
      `${across.label}: ${model.show(across.name, grid[0][at])}`,
      `${up.label}: ${model.show(up.name, grid[1][row])}`,
      outcome(model, average[at][row], support[at][row]),
    ]
      .map(plain)
      .join("<br>");
  const colorbar = {
    ...targetAxis(model),
    orientation: "h",
    thickness: 10,
    outlinewidth: 0,
    nticks: 4,
    tickangle: 0,
    ypad: 4,
  };
  const tiles = { type: "heatmap", hoverinfo: "text", hovertext: cells(said), xgap: 1, ygap: 1 };
  const traces = [
    { ...tiles, z: cells((at, row) => average[at][row]), colorscale: HEAT, colorbar },
    {
      ...tiles,
      z: cells((at, row) => (support[at][row] ? null : 1)),
      colorscale: [
        [0, VEIL],
        [1, VEIL],
      ],
      showscale: false,
    },
  ];
  const axis = (column, values, mostTicks) => ({
    ...levelAxis(model, column, values, isMeasure(column) ? mostTicks : Infinity),
    title: { text: plain(column.label), standoff: 12 },
    showgrid: false,
    ticks: "",
  });
  const layout = { height: 500, xaxis: axis(across, grid[0], 11), yaxis: axis(up, grid[1], 21) };
  return chart(`The average ${model.words.estimate} by ${across.label} and ${up.label}.`, traces, layout);
}
