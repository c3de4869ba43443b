// The OpenAPI document names the model's columns and labels, so it needs a key where keys are set.
const form = document.getElementById("key");
const message = document.getElementById("message");

async function show(key) {
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(`openapi.json${location.search}`, { headers });
  const spec = await response.json();
  form.hidden = response.status !== 401;
  message.textContent = response.ok || (!key && !form.hidden) ? "" : spec.detail;
  if (!response.ok) return;
  const ui = SwaggerUIBundle({
    spec,
    dom_id: "#api",
    tryItOutEnabled: true,
    validatorUrl: null,
    onComplete: () => key && ui.preauthorizeApiKey("key", key),
  });
}

function tryToShow(key) {
  show(key).catch((error) => (message.textContent = `The API's description could not be fetched: ${error.message}`));
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  tryToShow(form.elements.key.value.trim());
});
tryToShow();
