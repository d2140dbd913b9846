// The dashboard: the key, the choice of predictor and version, and the shared and live views.

import { apiKey, getJson } from "./api.js";
import { card, fill, grid, h, labelled, note, picker, problem, section } from "./dom.js";
import { driftCard } from "./drift.js";
import { tryView } from "./form.js";
import { historyView } from "./history.js";
import { trafficCards } from "./traffic.js";
import { pageData, showPage, versionViews } from "./views.js";

const RETRY_MS = 3000;
const pickers = document.getElementById("pickers");
let latestVisit = 0;
let shownQuery;

/** Shows what the address asks for, as in `?predictor=titanic&version=2`. */
async function visit() {
  const turn = ++latestVisit;
  shownQuery = location.search;
  if (pageData.needs_key && !apiKey.get()) return askForKey();
  try {
    const show = await load(new URLSearchParams(shownQuery));
    if (turn === latestVisit) show();
  } catch (error) {
    if (error.status === 401) askForKey("The service refused that key.");
    else showNotice("This cannot be shown", problem(error), h("a", { href: "./" }, "Start over"));
  }
}

/** Fetches all that a page needs, and returns the function that shows it. */
async function load(asked) {
  const { predictors, failures } = await getJson("dashboard");
  const problems = failures.map((message) => problem({ message }));
  if (!predictors.length) return () => showEmpty(problems);
  const name = encodeURIComponent(asked.get("predictor") ?? predictors[0]);
  const history = await getJson(`dashboard/${name}`);
  const number = Number(asked.get("version")) || history.live.version;
  const home = `dashboard/${name}/versions/${number}`;
  const overview = await getJson(home);
  const importanceOf = (model) => getJson(`${home}/importance?${new URLSearchParams({ model })}`);
  const predictPath = `predict/${name}${number === history.live.version ? "" : `?version=${number}`}`;
  return () => {
    document.title = `${name} · Ensemblist`;
    showPickers(predictors, overview, history);
    showPage(
      problems,
      versionViews(overview, importanceOf),
      tryView(overview, predictPath),
      section("Live", grid(trafficCards(name)), driftCard(name)),
      historyView(history, overview.metrics),
    );
  };
}

function showPickers(predictors, { predictor, version }, { live, versions }) {
  const go = (query) => {
    window.history.pushState(null, "", `?${new URLSearchParams(query)}`);
    visit();
  };
  const numbers = new Set([...versions.map((it) => it.version), live.version, version]);
  const choices = [...numbers].map((n) => [
    n,
    `Version ${n}${n === live.version ? " (live)" : ""}`,
  ]);
  const selects = {
    Predictor: picker(
      predictors.map((it) => [it, it]),
      predictor,
      (it) => go({ predictor: it }),
    ),
    Version: picker(choices, version, (it) => go({ predictor, version: it })),
  };
  const focused = document.activeElement.ariaLabel;
  fill(
    pickers,
    Object.entries(selects).map(([text, select]) => labelled(text, select)),
  );
  selects[focused]?.focus();
}

function showNotice(title, ...content) {
  fill(pickers);
  showPage(h("div.notice", card(title, null, content)));
}

function showEmpty(problems) {
  // Drawn once, so that looking again does not undo a selection of the command.
  if (!document.getElementById("first-command")) {
    showNotice(
      "No predictors yet",
      problems,
      h("p", "Train one from a table. It will appear here by itself."),
      h("pre", { id: "first-command" }, "ensemblist train data.csv --target COLUMN"),
      note("Give it the service's --registry, if that is not the default."),
    );
  }
  setTimeout(visit, RETRY_MS);
}

function askForKey(message) {
  apiKey.forget();
  const input = h("input", { type: "password", required: true, pattern: "[ -~]+" });
  const onsubmit = (event) => {
    event.preventDefault();
    apiKey.set(input.value.trim());
    visit();
  };
  showNotice(
    "This service needs its key",
    note("It is the value of ENSEMBLIST_API_KEY. The page forgets it when you close the tab."),
    h("form", { onsubmit }, labelled("API key", input), h("button.primary", "Open")),
    message && problem({ message }),
  );
  input.focus();
}

// A link to a section also fires this, and needs no new page.
addEventListener("popstate", () => location.search !== shownQuery && visit());
visit();
