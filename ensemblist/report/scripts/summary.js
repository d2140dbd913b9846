// The top of the page: the result in words and in four figures.

import { card, grid, h, note, tile } from "./dom.js";
import { figure, microseconds, moment, plural, span } from "./format.js";

const MOST_OPEN_NOTES = 4;

export function summaryView(overview) {
  const { metric, data, target, notes } = overview;
  const champion = overview.models.find((model) => model.name === overview.champion);
  const title = overview.metrics[metric].title;
  const scoreTile = (label, rows) => {
    const interval = champion.standing[`${rows}_intervals`][metric];
    return tile(`${label} ${title}`, figure(champion[rows][metric]), interval && span(interval));
  };
  const facts = [
    `Version ${overview.version}, ${overview.origin} ${moment(overview.created)}`,
    `${target.task} on ${target.name}`,
    plural(data.n_rows, "row"),
    plural(overview.fields.length, "column"),
  ];
  const list = (sentences) =>
    h(
      "ul",
      sentences.map((text) => h("li", text)),
    );
  return h(
    "div.summary",
    h("h1", overview.predictor),
    note(facts.join(" · ")),
    grid(
      card(
        "The result",
        null,
        h(
          "div.findings",
          overview.findings.map((text) => h("p", text)),
        ),
      ),
      card(
        "What to watch for",
        null,
        list(overview.cautions),
        notes.length > 0 &&
          h(
            "details.note",
            { open: notes.length <= MOST_OPEN_NOTES },
            h("summary", `${plural(notes.length, "note")} from the run`),
            list(notes),
          ),
      ),
    ),
    h(
      "div.tiles",
      tile("Champion", champion.name, `of ${plural(overview.models.length, "model")}`),
      scoreTile("Validation", "validation"),
      scoreTile("Test", "test"),
      tile("One row takes", microseconds(champion.one_row_us), "in the model"),
    ),
  );
}
