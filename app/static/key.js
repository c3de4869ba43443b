// The API key: asked for when the service wants one, and kept only until the tab closes.
const { el } = Hammerprice;
const STORED_AS = "hammerprice-key";

let asking = null;

export function storedKey() {
  return sessionStorage.getItem(STORED_AS);
}

export function forgetKey() {
  sessionStorage.removeItem(STORED_AS);
}

/** Resolves to whether a key was given. Requests that are refused together share one dialog. */
export function askForKey() {
  asking ??= new Promise(openDialog).finally(() => (asking = null));
  return asking;
}

function openDialog(resolve) {
  const refused = storedKey() !== null;
  forgetKey();
  const input = el("input", {
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: "[ -~]+", // all that a header can carry
    title: "A key is made of ASCII letters, digits and punctuation.",
  });
  const form = el(
    "form",
    {
      method: "dialog",
      class: "stack",
      onsubmit: () => sessionStorage.setItem(STORED_AS, input.value.trim()),
    },
    el("h2", {}, "Sign in"),
    el("p", { class: "note" }, "This service needs an API key. It is kept until you close this tab."),
    refused && el("p", { class: "alert", role: "alert" }, "That key was refused. Check it and try again."),
    el("label", { class: "field" }, "API key", input),
    el("button", { class: "primary" }, "Continue"),
  );
  const dialog = el("dialog", { "aria-label": "Sign in" }, form);
  dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(storedKey() !== null);
  });
  document.body.append(dialog);
  dialog.showModal();
}
