// What stands around every page: the choice of model, what is known against it, and the footer.
import { choice } from "./controls.js";
import { forgetKey, storedKey } from "./key.js";
import { Model } from "./model.js";
import { Panel } from "./panel.js";
import { ask } from "./service.js";

const { el, fill, card, empty, count, day } = Hammerprice;

/** Fills the page with `content(model)`, for the model and version that its address names. */
export function openPage(content) {
  const wanted = new URLSearchParams(location.search);
  new Panel(document.querySelector("main")).load(async () => {
    const { models } = await ask("models");
    if (!models.length) {
      const command = el("code", {}, "hammerprice train FILE");
      return card("No model yet", null, empty("Run ", command, ", then reload this page."));
    }
    const name = wanted.get("model") ?? (models.find((each) => each.live) ?? models[0]).name;
    drawChooser(models, name);
    const schema = await ask("schema", { model: name, version: wanted.get("version") });
    const model = new Model(
      schema,
      models.find((each) => each.name === name),
    );
    history.replaceState(null, "", `?${namingOf(model)}${location.hash}`);
    document.querySelector(".brand").search = namingOf(model);
    drawNotices(model);
    drawFooter(model);
    return content(model);
  });
}

/** The query that names a model in a shared address. The live version goes unnamed, so that the address follows it. */
export function namingOf(model, version = model.version) {
  return new URLSearchParams({ model: model.name, ...(!version.live && { version: version.version }) });
}

function drawChooser(models, chosen) {
  if (models.length === 1 && models[0].name === chosen) return;
  const view = () => location.hash.split("?")[0];
  const open = (model) => location.assign(`?${new URLSearchParams({ model })}${view()}`);
  const chooser = choice(
    "Using",
    models.map(({ name }) => [name, name]),
    open,
  );
  chooser.control.value = chosen;
  fill(document.getElementById("chooser"), chooser);
}

function drawNotices({ version }) {
  const notice = (title, text) =>
    el("p", { class: "notice", role: "note" }, el("strong", {}, title), " ", text);
  fill(
    document.getElementById("notice"),
    version.simulated &&
      notice("Simulated data.", "This model learned from simulated auctions. Its prices are not real."),
    !version.live && notice(`Version ${version.version}.`, "This is not the model's live version."),
  );
}

function drawFooter({ name, version, words }) {
  const until = version.last_sale ? ` up to ${day(version.last_sale)}` : "";
  const signOut = () => {
    forgetKey();
    location.reload();
  };
  fill(
    document.querySelector("footer"),
    el(
      "span",
      {},
      `${name}, version ${version.version}, from ${count(version.sales)} ${words.sales}${until}`,
    ),
    el("a", { href: "docs" }, "API reference"),
    storedKey() && el("button", { class: "link", onclick: signOut }, "Sign out"),
  );
}
