// A view and its state live after the #, as `#appraise?YearMade=2004`: browsers send that part to no server's log.

export function addressOf(view, state = {}) {
  const query = new URLSearchParams(Object.entries(state).filter(([, value]) => value !== "")).toString();
  return query ? `#${view}?${query}` : `#${view}`;
}

export function readAddress() {
  const [view, ...query] = location.hash.slice(1).split("?");
  return { view, state: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

/** Keeps the address true to the view on show, without adding a step to Back. */
export function remember(view, state) {
  if (readAddress().view === view) history.replaceState(null, "", addressOf(view, state));
}
