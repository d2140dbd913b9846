// The views that the dashboard and the report share, and the page around them.

import { dropRemovedCharts } from "./charts.js";
import { fill, grid, h, labelled, picker, section } from "./dom.js";
import { ensemblesView, importanceCard, rulesCard } from "./inside.js";
import { leaderboardView } from "./leaderboard.js";
import { qualityCards } from "./quality.js";
import { summaryView } from "./summary.js";

export const pageData = JSON.parse(document.getElementById("data").textContent);

/** `importanceOf(modelName)` is asynchronous, because the dashboard asks only when it must. */
export function versionViews(overview, importanceOf) {
  return [
    summaryView(overview),
    leaderboardView(overview),
    modelView(overview, importanceOf),
    ensemblesView(overview),
  ];
}

function modelView(overview, importanceOf) {
  const cards = grid();
  const show = (model) => {
    const importance = importanceCard(overview, model, importanceOf);
    fill(cards, qualityCards(overview, model), importance, rulesCard(model));
  };
  const champion = overview.models.find((model) => model.name === overview.champion);
  const choices = overview.models.map((model) => [model, model.name]);
  const choice = picker(choices, champion, (model) => {
    show(model);
    dropRemovedCharts();
  });
  show(champion);
  return section("Up close", h("div.controls", labelled("Model", choice)), cards);
}

export function showPage(...views) {
  const main = fill(document.querySelector("main"), views);
  const links = [...main.querySelectorAll("section")].map(({ id, ariaLabel }) => {
    return h("a", { href: `#${id}` }, ariaLabel);
  });
  fill(document.querySelector("nav"), links);
  dropRemovedCharts();
}
