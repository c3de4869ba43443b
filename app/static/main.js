// The dashboard: one view on show at a time, chosen by the address. At /report, the stored evaluation alone.
import { addressOf, readAddress } from "./address.js";
import { appraiseView } from "./appraise.js";
import { catalogueView } from "./catalogue.js";
import { exploreView } from "./explore.js";
import { openPage } from "./frame.js";
import { modelView, reportPage } from "./versions.js";

const { el } = Hammerprice;

/** A view is {node, show(state)}. It is made when first opened, and keeps its contents while another is on show. */
const VIEWS = new Map([
  ["appraise", appraiseView],
  ["explore", exploreView],
  ["score", catalogueView],
  ["model", modelView],
]);

const isReport = location.pathname.endsWith("/report");
document.querySelector("nav").hidden = isReport;
openPage(isReport ? reportPage : dashboard);

function dashboard(model) {
  const stage = el("div");
  const opened = new Map();

  function follow() {
    if (!VIEWS.has(readAddress().view)) history.replaceState(null, "", addressOf("appraise"));
    const { view, state } = readAddress();
    if (!opened.has(view)) {
      opened.set(view, VIEWS.get(view)(model));
      stage.append(opened.get(view).node);
    }
    for (const [name, { node }] of opened) node.hidden = name !== view;
    markTab(view, model);
    opened.get(view).show?.(state);
  }

  addEventListener("hashchange", () => {
    follow();
    scrollTo(0, 0);
  });
  follow();
  return stage;
}

function markTab(view, model) {
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.hash === addressOf(view) ? "page" : null;
    if (tab.ariaCurrent) document.title = `${tab.textContent} · ${model.name} · Hammerprice`;
  }
}
