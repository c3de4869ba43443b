// The pieces that pages are built from. Text only ever becomes a text node, so it cannot become markup.
//
// The scripts of this folder are plain ones that fill one global, so that a page can either link them or
// hold them inline. Their order is elements, formats, charts, evaluation.
globalThis.Hammerprice = {};

(() => {
  /** Attributes named `on...` are listeners. An attribute or a child that is null or false is left out. */
  function el(tag, attributes = {}, ...children) {
    const node = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) {
      if (!isPresent(value)) continue;
      if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
      else if (name === "style") Object.assign(node.style, value);
      else node.setAttribute(name, value === true ? "" : value);
    }
    return fill(node, ...children);
  }

  function fill(node, ...children) {
    node.replaceChildren(...children.flat(Infinity).filter(isPresent));
    return node;
  }

  function isPresent(value) {
    return value !== null && value !== undefined && value !== false;
  }

  function card(title, note, ...children) {
    const heading = el("header", {}, el("h2", {}, title), note ? el("p", { class: "note" }, note) : null);
    return el("section", { class: "card", "aria-label": title }, heading, children);
  }

  /** Headline numbers: [{label, value, note}]. */
  function figures(entries) {
    const figure = ({ label, value, note }) =>
      el("div", {}, el("dt", {}, label), el("dd", {}, value), note && el("dd", { class: "note" }, note));
    return el("dl", { class: "figures" }, entries.filter(Boolean).map(figure));
  }

  /** Columns are [{title, cell(row), numeric}]. A wide table scrolls sideways, by keyboard too. */
  function table(columns, rows) {
    const shown = columns.filter(Boolean);
    const align = (column) => (column.numeric ? "numeric" : null);
    const titles = shown.map((column) => el("th", { scope: "col", class: align(column) }, column.title));
    const line = (row) =>
      el(
        "tr",
        {},
        shown.map((column) => el("td", { class: align(column) }, column.cell(row))),
      );
    const whole = el("table", {}, el("thead", {}, el("tr", {}, titles)), el("tbody", {}, rows.map(line)));
    return el("div", { class: "scroller", tabindex: 0 }, whole);
  }

  /** A ranking: [{label, value, text}]. A value below zero has no bar. */
  function bars(rows) {
    const most = Math.max(...rows.map((row) => row.value), Number.MIN_VALUE);
    const line = ({ label, value, text }) => {
      const bar = el("span", { class: "bar", style: { width: `${(100 * Math.max(value, 0)) / most}%` } });
      const figure = el("span", { class: "numeric" }, text);
      return el("li", {}, el("span", {}, label), el("span", { class: "track" }, bar), figure);
    };
    return el("ol", { class: "bars" }, rows.map(line));
  }

  function empty(...message) {
    return el("p", { class: "empty" }, message);
  }

  Object.assign(Hammerprice, { el, fill, card, figures, table, bars, empty });
})();
