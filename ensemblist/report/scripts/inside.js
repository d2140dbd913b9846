// What the models are made of: columns, members, rounds, and how alike they are.

import { axis, line, plot, seriesColour } from "./charts.js";
import { bars, card, fillLater, grid, h, heatTable, note, section } from "./dom.js";
import { bySize, count, figure, percent, plural, twoPlaces, unitName } from "./format.js";

const MOST_COLUMNS = 12;
const STEEPEST_FALL = 4;

export function importanceCard({ target }, model, importanceOf) {
  const content = h("div.importance");
  fillLater(content, async () => {
    const { unit, columns } = await importanceOf(model.name);
    const ranked = bySize(columns);
    const rest = ranked.slice(MOST_COLUMNS);
    return [
      note(
        `How far each column moves an answer on average, in ${unitName(unit, target)}, ` +
          "over made-up rows that resemble the real ones.",
      ),
      bars(ranked.slice(0, MOST_COLUMNS), figure),
      rest.length > 0 &&
        h(
          "details",
          h("summary", `${plural(rest.length, "more column")}`),
          h("p.note", rest.map(([name, size]) => `${name} ${figure(size)}`).join(" · ")),
        ),
    ];
  });
  return card("Which columns matter", null, content);
}

export function rulesCard({ recipe: { rules } }) {
  return (
    rules &&
    card(
      "Rules",
      null,
      h(
        "ol.rules",
        rules.map((rule) => h("li", rule)),
      ),
    )
  );
}

export function ensemblesView(overview) {
  const { models } = overview;
  const cards = [
    ...models.filter((model) => model.recipe.members).map(membersCard),
    growthCard(models.filter(({ recipe }) => recipe.family !== "base" && recipe.learning_curve)),
    overview.error_overlap.length > 1 && agreementCard(overview),
  ].filter(Boolean);
  return cards.length > 0 && section("Ensembles", grid(cards));
}

function membersCard({ name, recipe, standing: { gain } }) {
  const members = Object.entries(recipe.members);
  const total = members.reduce((sum, [, weight]) => sum + Math.abs(weight), 0);
  const caption =
    gain &&
    `${percent(Math.abs(gain.error_share))} ${gain.error_share < 0 ? "more" : "less"} error than ` +
      `its best member, ${gain.member} (${gain.verdict === "tied" ? "unproven" : "proven"}).`;
  const content = total
    ? bars(bySize(recipe.members), (weight) => percent(weight / total))
    : [
        h(
          "ul.chips",
          members.map(([member]) => h("li", member)),
        ),
        note("It has no fixed weights."),
      ];
  return card(`Members of ${name}`, caption, content);
}

function growthCard(models) {
  if (!models.length) return null;
  const lines = models.map(({ name, recipe }, index) => {
    const points = recipe.learning_curve.map(([x, y]) => {
      return { x, y, tip: `${name}: ${figure(y)} after ${count(x)}` };
    });
    return line(name, points, seriesColour(index), { clip: 0 });
  });
  // The first rounds' losses would flatten the part that matters.
  const last = Math.max(...lines.map(({ data }) => data.at(-1).y));
  const first = Math.max(...lines.map(({ data }) => data[0].y));
  const max = first > STEEPEST_FALL * last ? STEEPEST_FALL * last : undefined;
  const lossAxis = axis("Validation loss", { max, ticks: { includeBounds: false } });
  return card(
    "The score as trees are added",
    "Where a line levels off, more trees no longer help.",
    plot("Learning curves", lines, axis("Rounds of trees"), lossAxis, {
      legend: true,
    }),
  );
}

function agreementCard({ models, error_overlap }) {
  const least = Math.min(...error_overlap.flat().filter((overlap) => overlap != null));
  const names = models.map((model) => model.name);
  const heat = heatTable("", names, (row, column) => {
    const overlap = error_overlap[row][column];
    return { text: twoPlaces(overlap), strength: ((overlap ?? least) - least) / (1 - least || 1) };
  });
  const caption =
    "The correlation of their errors. Members that go wrong on different rows gain the most " +
    "from being combined.";
  const agreement = card("How the models agree", caption, heat);
  agreement.classList.toggle("wide", models.length > 8);
  return agreement;
}
