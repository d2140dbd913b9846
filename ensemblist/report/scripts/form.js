// A form made from the schema, and the curl line that sends the same row.

import { answerCards } from "./answers.js";
import { curlLine } from "./api.js";
import { card, fill, fillLater, grid, h, labelled, section } from "./dom.js";
import { uploadCard } from "./upload.js";

/** `predictPath` asks for the version on show. */
export function tryView(overview, predictPath) {
  const inputs = overview.fields.map(inputFor);
  const row = () =>
    Object.fromEntries(overview.fields.map((field, i) => [field.name, cellOf(field, inputs[i])]));
  const [curl, answers] = [h("pre", { tabIndex: 0 }), h("div.answers", { ariaLive: "polite" })];
  const oninput = () => fill(curl, curlLine(predictPath, row()));
  const onsubmit = (event) => {
    event.preventDefault();
    fillLater(answers, () => answerCards(overview, row()));
  };
  const form = h(
    "form",
    { oninput, onsubmit },
    h(
      "div.fields",
      overview.fields.map((field, i) => labelled(field.name, inputs[i])),
    ),
    overview.fields.map(suggestions),
    h("button.primary", { type: "submit" }, "Predict with every model"),
  );
  oninput();
  return section(
    "Try it",
    card(
      "One row",
      `Predicts ${overview.target.name}. It starts with typical values; an empty field is unknown.`,
      form,
    ),
    answers,
    grid(card("The same row with curl", null, curl), uploadCard(overview)),
  );
}

function inputFor({ type, example, levels, has_more_levels }, index) {
  const value = String(example ?? "");
  if (type === "number") return h("input", { type: "number", step: "any", value });
  if (type === "boolean" || (type === "category" && !has_more_levels)) {
    const choices = ["", ...(type === "boolean" ? ["true", "false"] : levels)];
    const option = (choice) => h("option", { value: choice, selected: choice === value }, choice);
    return h("select", choices.map(option));
  }
  const input = h("input", { type: "text", value });
  input.setAttribute("list", `levels-${index}`);
  return input;
}

function suggestions({ levels, has_more_levels }, index) {
  const option = (value) => h("option", { value });
  return has_more_levels && h("datalist", { id: `levels-${index}` }, levels.map(option));
}

function cellOf({ type }, { value }) {
  if (value === "") return null;
  if (type === "number") return Number(value);
  return type === "boolean" ? value === "true" : value;
}
