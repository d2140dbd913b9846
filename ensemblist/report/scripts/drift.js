// Recent inputs and predictions against those of training.

import { getJson, keepFresh } from "./api.js";
import { badge, card, fillLater, h, note } from "./dom.js";
import { percent, plural, twoPlaces } from "./format.js";

const DRIFT_POLL_SECONDS = 10;
const MOST_DRIFT_COLUMNS = 11;

export function driftCard(predictor) {
  const content = h("div.drift");
  keepFresh(content, DRIFT_POLL_SECONDS, () =>
    fillLater(content, async () => driftFigures(await getJson(`drift/${predictor}`))),
  );
  return card("Drift", null, content);
}

function driftFigures({ status, version, n_rows, columns, predictions }) {
  const seen = `Version ${version} has seen ${plural(n_rows, "recent row")}`;
  if (status === "too_few_rows") return note(`${seen}, too few to compare with training.`);
  const ranked = columns.toSorted((a, b) => b.drifted - a.drifted || b.score - a.score);
  const shown = [{ ...predictions, name: "Predictions" }, ...ranked.slice(0, MOST_DRIFT_COLUMNS)];
  return [
    note(
      status === "drift" ? badge("drift", "bad") : badge("no drift", "good"),
      ` ${seen}. Grey is training and blue is recent; the columns that moved most come first.`,
    ),
    h("div.grid.narrow", shown.map(histogramPair)),
  ];
}

function histogramPair({ name, score, drifted, bins, training, recent }) {
  const tallest = Math.max(...training, ...recent) || 1;
  const pairs = bins.map((bin, i) => {
    const title = `${bin}: ${percent(training[i])} in training, ${percent(recent[i])} recently`;
    const heights = [training[i], recent[i]].map((share) => h("i", { "--size": share / tallest }));
    return h("span", { title, role: "img", ariaLabel: title }, heights);
  });
  const verdict = badge(
    `${drifted ? "drifted · " : ""}PSI ${twoPlaces(score)}`,
    drifted ? "bad" : "plain",
  );
  return h(
    "figure",
    h("figcaption", h("b", { title: name }, name), verdict),
    h("div.pairs", pairs),
    h("small", largestMove(bins, training, recent)),
  );
}

/** The bars have no room for labels, so the one that matters most is put in words. */
function largestMove(bins, training, recent) {
  const moves = bins.map((_, i) => Math.abs(recent[i] - training[i]));
  const i = moves.indexOf(Math.max(...moves));
  return `${bins[i]}: was ${percent(training[i])}, now ${percent(recent[i])}`;
}
