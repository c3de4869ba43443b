// The page at /report: the evaluation that `train` stored, and nothing else.
import { openPage } from "./frame.js";
import { evaluationPanel, modelHeading } from "./versions.js";

openPage((model) => {
  document.title = `Report · ${model.name} · Hammerprice`;
  return [modelHeading(model), evaluationPanel(model)];
});
