// Every model's answer to one row, with its latency and its reasons.

import { postRow } from "./api.js";
import { badge, bars, fillLater, h, note, warning } from "./dom.js";
import { bySize, figure, microseconds, percent, plural, signed, unitName } from "./format.js";

const MOST_REASONS = 5;

export async function answerCards({ predictor, version, target, champion }, row) {
  const reply = await postRow(`compare/${predictor}?versions=${version}`, row);
  // One at a time, so that a visitor cannot fill the service's queue.
  let queue = Promise.resolve();
  const cards = reply.models.map(({ model, predictions: [answer], probabilities, latency_ms }) => {
    const reasons = h("div.reasons");
    const query = new URLSearchParams({ version, model });
    const explained = queue.then(() => postRow(`explain/${predictor}?${query}`, row));
    queue = explained.catch(() => {});
    fillLater(reasons, async () => reasonList(await explained, target));
    const chance = probabilities?.[0][reply.classes.indexOf(answer)];
    return h(
      "article.card.answer",
      h("h3", model),
      h(
        "p.verdict",
        h("strong", probabilities ? String(answer) : figure(answer)),
        probabilities && h("span.note", `${percent(chance)} likely`),
        h("small", microseconds(latency_ms * 1000)),
      ),
      reasons,
      model === champion && badge("champion", "accent"),
    );
  });
  return [reply.warnings.map(warning), h("div.grid.narrow", cards)];
}

function reasonList({ method, unit, explanations: [explanation] }, target) {
  const ranked = bySize(explanation.contributions);
  const shown = ranked.slice(0, ranked.length > MOST_REASONS + 1 ? MOST_REASONS : undefined);
  const rest = ranked.slice(shown.length);
  if (rest.length) {
    shown.push([plural(rest.length, "other"), rest.reduce((sum, [, value]) => sum + value, 0)]);
  }
  const ofClass = "class" in explanation ? ` of ${explanation.class}` : "";
  return [
    bars(shown, signed, { signed: true }),
    note(
      `${method === "sampling" ? "Estimated" : "Exact"}, in ${unitName(unit, target)}${ofClass}: ` +
        `from ${figure(explanation.base)} to ${figure(explanation.output)}.`,
    ),
  ];
}
