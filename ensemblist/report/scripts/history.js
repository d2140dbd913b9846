// A predictor's versions, and the changes to what is live.

import { badge, card, h, section, table } from "./dom.js";
import { capital, count, figure, moment, percent } from "./format.js";

const MOST_EVENTS = 10;

export function historyView({ live, state, versions }, metrics) {
  const role = (version) => [
    version === live.version && badge("live", "good"),
    ["canary", "shadow"]
      .filter((kind) => state[kind]?.version === version)
      .map((kind) => badge(`${kind} ${percent(state[kind].share)}`, "accent")),
  ];
  const rows = versions.map((it) => [
    [h("b", `${it.version} `), role(it.version)],
    ...(it.created
      ? [moment(it.created), it.champion, count(it.n_rows), capital(metrics[it.metric].title)]
      : [badge("cannot be read", "bad"), "", "", ""]),
    figure(it.validation),
    figure(it.test),
  ]);
  const events = state.history.toReversed().slice(0, MOST_EVENTS);
  const headings = ["Version", "Made", "Champion", "Rows", "Metric", "Validation", "Test"];
  return section(
    "History",
    card("Versions", "Each was scored on its own rows.", table(headings, rows)),
    card("Latest changes", null, h("dl.events", events.map(eventLine))),
  );
}

function eventLine({ action, version, model, time }) {
  const change = `${capital(action)}: version ${version}${model ? `, model ${model}` : ""}`;
  return [h("dt.note", moment(time)), h("dd", change)];
}
