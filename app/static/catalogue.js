// The "Score a file" view. The file goes to the service as it is: the browser never parses it.
import { choice } from "./controls.js";
import { lotsCard } from "./lots.js";
import { Panel } from "./panel.js";

const { el, card, figures, empty, count } = Hammerprice;
const FORMATS = ".csv,.tsv,.txt,.xlsx,.xls,.parquet,.gz,.zip";
const NOTES_SHOWN = 5;

export function catalogueView(model) {
  const panel = new Panel();
  const options = { on_error: "keep", echo: true };
  let file = null;

  function score(chosen = file) {
    file = chosen;
    if (!file) return;
    view.classList.add("opened");
    panel.load(async (signal) => {
      const answer = await model.ask("predict", options, { rows: chosen, signal });
      if (!answer.results.length)
        return card(chosen.name, null, empty("The file has no rows under its header."));
      const download = () => model.send("predict", options, { rows: chosen, accept: "text/csv" });
      return [summaryCard(model, chosen.name, answer, download), lotsCard(model, answer.results)];
    });
  }

  const reading = (caption, option, choices) =>
    choice(caption, [["", "As in the training file"], ...choices], (value) => {
      options[option] = value || null;
      score();
    });
  const settings = el(
    "div",
    { class: "controls" },
    reading("Dates (day_first)", "day_first", [
      ["true", "Day first: 26/03/2012"],
      ["false", "Month first: 03/26/2012"],
    ]),
    reading("Numbers (decimal)", "decimal", [
      [".", "Point: 1,234.5"],
      [",", "Comma: 1.234,5"],
    ]),
  );
  const wanted = model.asked.map((column) => column.name).join(", ");
  const upload = card(
    "Score a file",
    `One ${model.words.lot} a row, under a header. Any column may be left out; these help most: ${wanted}.`,
    dropZone(score),
    el("details", {}, el("summary", {}, "How dates and numbers are written"), settings),
  );
  const view = el("div", { class: "stack catalogue" }, upload, panel.node);
  return { node: view };
}

/** The file input covers the zone unseen, so a click, a key and a drop all reach it. */
function dropZone(onFile) {
  const input = el("input", { type: "file", accept: FORMATS });
  const invitation = el("strong", {}, "Drop a file here, or choose one");
  const zone = el(
    "label",
    { class: "drop" },
    input,
    invitation,
    el("span", { class: "note" }, "CSV, Excel or Parquet"),
  );
  input.addEventListener("change", async () => {
    const [file] = input.files;
    input.value = ""; // so that the same file, mended, can be chosen again
    // A copy: a browser refuses to send a file again once it has changed on disk.
    if (file) onFile(await file.arrayBuffer().then((bytes) => new File([bytes], file.name), () => file));
  });
  for (const type of ["dragenter", "dragleave", "drop"]) {
    input.addEventListener(type, () => zone.classList.toggle("over", type === "dragenter"));
  }
  return zone;
}

function summaryCard(model, name, { results, skipped = [] }, download) {
  const { words, amounts, isChance } = model;
  const priced = results.filter((result) => !result.errors);
  const total = priced.reduce((sum, result) => sum + result.mean, 0);
  const unread = results.length - priced.length;
  const notes = skipped
    .slice(0, NOTES_SHOWN)
    .map(({ line, reason }) => el("li", {}, line ? `Line ${line}: ${reason}` : reason));
  if (skipped.length > NOTES_SHOWN)
    notes.push(el("li", {}, `${count(skipped.length - NOTES_SHOWN)} more lines were skipped.`));
  return card(
    name,
    null,
    figures([
      isChance
        ? {
            label: `Expected to be “${amounts.exact(1)}”`,
            value: count(total),
            note: "the sum of the chances",
          }
        : { label: "Expected total", value: amounts.estimate(total), note: "the sum of each lot's mean" },
      { label: "Answered", value: count(priced.length), note: words.lots },
      {
        label: "With warnings",
        value: count(priced.filter((result) => result.warnings.length).length),
        note: "worth a look",
      },
      { label: "Unreadable", value: count(unread), note: unread > 0 && "left out of the total" },
    ]),
    notes.length > 0 && el("ul", { class: "warnings" }, notes),
    downloadButton(`${name.replace(/\.[^.]*$/, "")}-scored.csv`, download),
  );
}

/** The service writes the CSV, so its text is as safe in a spreadsheet as that of `hammerprice score`. */
function downloadButton(filename, download) {
  const progress = new Panel();
  async function save() {
    const href = URL.createObjectURL(await (await download()).blob());
    el("a", { href, download: filename }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  const button = el("button", { class: "primary", onclick: () => progress.load(save) }, "Download as CSV");
  return el("div", { class: "download" }, button, progress.node);
}
