// The past sales most like a lot. The service sends only where each differs, so the rest is the lot's own.
import { completed } from "./model.js";

const { el, table, empty, day } = Hammerprice;

export function comparablesTable(model, result, sales) {
  if (!sales.length) return empty("Nothing on record is like it.");
  const { target, date, id } = model.schema;
  const lot = completed(result);
  const shown = model.asked.filter((column) => column.name !== date);

  const valueOf =
    ({ name }) =>
    ({ differences }) =>
      Object.hasOwn(differences, name)
        ? el("mark", {}, model.show(name, differences[name]))
        : model.show(name, lot.get(name));

  function otherDifferences({ differences }) {
    const others = Object.keys(differences).filter((name) => !shown.includes(model.column(name)));
    const lines = others.map((name) =>
      el("p", {}, `${model.column(name).label}: ${model.show(name, differences[name])}`),
    );
    const summary = el("summary", {}, `${others.length} more`);
    return others.length ? el("details", {}, summary, el("div", { class: "note remark" }, lines)) : "nothing";
  }

  return table(
    [
      { title: target.label, cell: (sale) => el("strong", {}, model.amounts.exact(sale.price)) },
      date && { title: model.column(date).label, cell: (sale) => day(sale.date) },
      ...shown.map((column) => ({ title: column.label, cell: valueOf(column) })),
      { title: "Also differs in", cell: otherDifferences },
      id && { title: id, cell: (sale) => String(sale.id ?? "") },
    ],
    sales,
  );
}
