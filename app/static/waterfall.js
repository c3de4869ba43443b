// One result of /explain, as steps from the typical price to the lot's own. It is a list, so it reads aloud too.
const { el } = Hammerprice;
const REST = "(other)";

export function waterfall(model, { base, prediction, summary, contributions }) {
  const { amounts, words } = model;
  const levels = [base];
  for (const { amount } of contributions) levels.push(levels.at(-1) + amount);
  const [least, most] = [Math.min(...levels), Math.max(...levels)];
  const place = (level) => (most > least ? (100 * (level - least)) / (most - least) : 50);

  function line(kind, caption, from, to, text) {
    const mark = { left: `${place(Math.min(from, to))}%`, width: `${Math.abs(place(to) - place(from))}%` };
    const track = el(
      "span",
      { class: "track" },
      el("span", { class: "mark", style: mark }),
      el("span", { class: "thread", style: { left: `${place(to)}%` } }),
    );
    return el(
      "li",
      { class: kind },
      el("span", { class: "caption" }, caption),
      track,
      el("span", { class: "numeric" }, text),
    );
  }

  const steps = contributions.map(({ feature, label, value, amount }, at) => {
    const shown = model.show(feature, value);
    const caption = [label, feature !== REST && [" ", el("span", { class: "note", title: shown }, shown)]];
    return line(amount < 0 ? "fall" : "rise", caption, levels[at], levels[at + 1], amounts.change(amount));
  });
  const total = (caption, level) => line("total", caption, level, level, amounts.estimate(level));
  return [
    el("p", {}, summary),
    el(
      "ol",
      { class: "waterfall" },
      total(`Typical ${words.lot}`, base),
      steps,
      total(`This ${words.lot}`, prediction),
    ),
  ];
}
