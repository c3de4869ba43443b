// Plotly in the house style. It is large, so a page that does not hold it fetches it for the first chart.
(() => {
  const { el, empty } = Hammerprice;
  const HERE = document.currentScript.src;

  const colours = {
    ink: "#1b2622",
    muted: "#5f6a65",
    rule: "#ebe7dd",
    main: "#1d5c4b",
    wash: "rgba(29, 92, 75, 0.12)",
    faint: "rgba(95, 106, 101, 0.22)",
    accent: "#b9791a",
  };
  const AXIS = {
    gridcolor: colours.rule,
    zeroline: false,
    automargin: true,
    fixedrange: true,
    ticklabelstandoff: 6,
  };
  const HOUSE_STYLE = {
    font: { family: "Inter, system-ui, sans-serif", size: 12, color: colours.muted },
    colorway: [colours.main, colours.accent, "#3f6fa3", "#a8432f", "#76609c", colours.muted],
    margin: { l: 8, r: 12, t: 12, b: 8 },
    paper_bgcolor: "rgba(0, 0, 0, 0)",
    plot_bgcolor: "rgba(0, 0, 0, 0)",
    hoverlabel: { bgcolor: colours.ink, bordercolor: colours.ink, font: { color: "#fff" } },
    showlegend: false,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    xaxis: { ...AXIS, showgrid: false },
    yaxis: AXIS,
  };

  /** Plotly reads tags, entities and %{fields} in any text that it shows. Through here, text stays text. */
  function plain(text) {
    return String(text).replace(/[&<>%]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  }

  let fetching = null;

  function plotly() {
    if (globalThis.Plotly) return Promise.resolve();
    fetching ??= new Promise((onload, onerror) => {
      document.head.append(el("script", { src: new URL("../plotly.min.js", HERE), onload, onerror }));
    }).finally(() => (fetching = null));
    return fetching;
  }

  /** A node that draws itself once it is on show, and again whenever its width changes. */
  function chart(description, traces, layout = {}) {
    const style = layout.height && { height: `${layout.height}px` };
    const node = el("div", {
      class: "chart",
      role: "img",
      "aria-label": description,
      "aria-busy": "true",
      style,
    });

    function draw() {
      if (!node.isConnected) {
        observer.disconnect();
        Plotly.purge(node);
      } else if (node.clientWidth) {
        const sized = { template: { layout: HOUSE_STYLE }, ...layout, width: node.clientWidth };
        Plotly.react(node, traces, { ...sized, height: node.clientHeight }, { displayModeBar: false });
        node.removeAttribute("aria-busy");
      }
    }

    function giveUp() {
      observer.disconnect();
      node.replaceWith(empty("The charts could not be fetched. Reload the page."));
    }

    const observer = new ResizeObserver(() => plotly().then(draw, giveUp));
    observer.observe(node);
    return node;
  }

  Object.assign(Hammerprice, { colours, plain, chart });
})();
