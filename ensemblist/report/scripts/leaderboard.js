// The models side by side: a sortable table, and quality against latency.

import { axis, colour, dots, guide, plot, seriesColour } from "./charts.js";
import { badge, card, fill, h, scroller, section } from "./dom.js";
import { capital, count, figure, microseconds, short, span } from "./format.js";

const FAMILIES = ["boosting", "bagging", "stacking", "voting", "base"];
const COMPANIONS = {
  binary: ["roc_auc", "accuracy", "log_loss"],
  multiclass: ["log_loss", "accuracy", "macro_f1"],
  regression: ["rmse", "mae", "r2"],
};
const VERDICTS = { champion: "accent", better: "good", tied: "good", worse: "plain" };

export function leaderboardView(overview) {
  const { data, baseline, metric } = overview;
  const caption =
    `Validated on ${count(data.n_validation_rows)} rows (${data.validation_method}). ` +
    "Standing is a paired test against the champion." +
    (baseline ? ` The baseline, ${baseline.description}, scores ` : "") +
    (baseline ? `${figure(baseline.validation[metric])}.` : "");
  return section(
    "Leaderboard",
    card(
      "Every model on the same rows",
      caption,
      sortableTable(overview.models, columns(overview)),
    ),
    card(
      "Quality against latency",
      "The dashed line is the frontier: no model is both better and faster than those on it.",
      frontierPlot(overview),
    ),
  );
}

/** Each column's `rank` sorts the best first. */
function columns({ models, metric, metrics, target }) {
  const score = (rows, name, title = capital(metrics[name].title)) => ({
    title,
    rank: (model) => (model[rows][name] ?? NaN) * (metrics[name].higher_is_better ? -1 : 1),
    cell: (model) => figure(model[rows][name]),
  });
  const family = (model) => model.recipe.family;
  const verdict = (model) => model.standing.verdict;
  const seconds = (model) => model.recipe.training_seconds;
  const companions = COMPANIONS[target.task].filter((name) => name !== metric).slice(0, 2);
  return [
    { title: "Model", rank: (model) => model.name, cell: (model) => h("b", model.name) },
    {
      title: "Standing",
      rank: (model) => Object.keys(VERDICTS).indexOf(verdict(model)),
      cell: (model) => badge(verdict(model), VERDICTS[verdict(model)]),
    },
    score("validation", metric),
    { ...score("validation", metric, "95% interval"), cell: intervalCell(models, metric) },
    score("test", metric, `Test ${metrics[metric].title}`),
    ...companions.map((name) => score("validation", name)),
    {
      title: "One row",
      rank: (model) => model.one_row_us,
      cell: (model) => microseconds(model.one_row_us),
    },
    { title: "Fit", rank: seconds, cell: (m) => (seconds(m) ? `${seconds(m).toFixed(1)} s` : "–") },
    {
      title: "Family",
      rank: family,
      cell: (model) => {
        const tone = `var(--series-${FAMILIES.indexOf(family(model))})`;
        return h("span.family", { "--tone": tone }, family(model));
      },
    },
  ];
}

/** Every interval is drawn on one scale, so that overlaps show. */
function intervalCell(models, metric) {
  const intervalOf = (model) => model.standing.validation_intervals[metric];
  const ends = models.flatMap((model) => intervalOf(model) ?? []);
  const low = Math.min(...ends);
  const place = (value) => (value - low) / (Math.max(...ends) - low || 1);
  return (model) => {
    if (!intervalOf(model)) return "–";
    const [from, to] = intervalOf(model).map(place);
    const marks = { "--from": from, "--to": to, "--at": place(model.validation[metric]) };
    return h("span.interval", h("i", marks), h("small", span(intervalOf(model))));
  };
}

function sortableTable(models, columns) {
  const body = h("tbody");
  const show = (ordered) => {
    fill(
      body,
      ordered.map((model) =>
        h(
          "tr",
          columns.map(({ cell }) => h("td", cell(model))),
        ),
      ),
    );
  };
  const headings = columns.map(({ title, rank }) => {
    const heading = h("th", { scope: "col" }, h("button", { onclick: sort }, title));
    function sort() {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      headings.forEach((other) => (other.ariaSort = null));
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      const isUnranked = (model) => Number.isNaN(rank(model));
      const order = (a, b) => sign * ((rank(a) > rank(b)) - (rank(a) < rank(b)));
      show(models.toSorted((a, b) => isUnranked(a) - isUnranked(b) || order(a, b)));
    }
    return heading;
  });
  show(models);
  return scroller(h("table.leaderboard", h("thead", h("tr", headings)), body));
}

function frontierPlot({ models, metric, metrics }) {
  const { title, higher_is_better } = metrics[metric];
  const point = (model) => ({
    x: model.one_row_us,
    y: model.validation[metric],
    name: model.name,
    tip: `${model.name}: ${figure(model.validation[metric])}, ${microseconds(model.one_row_us)}`,
  });
  const scored = models.filter((model) => model.validation[metric] != null);
  const frontier = scored.filter((model) => model.standing.on_frontier).map(point);
  const families = FAMILIES.map((family, index) => {
    const members = scored.filter((model) => model.recipe.family === family);
    return dots(members.length ? family : "", members.map(point), seriesColour(index));
  });
  const times = scored.map((model) => model.one_row_us);
  return plot(
    `${title} against latency. On the frontier: ${frontier.map(({ name }) => name).join(", ")}.`,
    [...families, guide(frontier.sort((a, b) => a.x - b.x))],
    axis("Microseconds for one row", {
      type: "logarithmic",
      min: Math.min(...times) / 1.3,
      max: Math.max(...times) * 1.3,
      afterBuildTicks: (scale) => (scale.ticks = roundTicks(scale.min, scale.max)),
      ticks: { callback: short, maxTicksLimit: 12 },
    }),
    axis(`${capital(title)} (better is up)`, { reverse: !higher_is_better, grace: "12%" }),
    { legend: true, plugins: [pointNames(scored.map(point))] },
  );
}

function roundTicks(min, max) {
  const decades = [0.1, 1, 10, 100, 1e3, 1e4, 1e5, 1e6];
  const steps = max < 10 * min ? [1, 1.5, 2, 3, 4, 5, 7] : [1, 2, 5];
  const values = decades.flatMap((decade) => steps.map((step) => step * decade));
  return values.filter((value) => value >= min && value <= max).map((value) => ({ value }));
}

/** Writes each name beside its point, the best first, wherever there is still room. */
function pointNames(points) {
  const overlap = (a, b) => a.left < b.right && b.left < a.right && Math.abs(a.y - b.y) < 12;
  const afterDatasetsDraw = ({ ctx, scales, chartArea }) => {
    ctx.font = `11px ${Chart.defaults.font.family}`;
    ctx.fillStyle = colour("text")();
    ctx.textBaseline = "middle";
    // An outline in the card's colour keeps lines from running through a name.
    Object.assign(ctx, { strokeStyle: colour("card")(), lineWidth: 4, lineJoin: "round" });
    const spots = points.map(({ x, y, name }) => {
      const centre = scales.x.getPixelForValue(x);
      return { name, centre, left: centre - 6, right: centre + 6, y: scales.y.getPixelForValue(y) };
    });
    const taken = [...spots];
    for (const { name, centre, y } of spots) {
      const { width } = ctx.measureText(name);
      const places = [
        [-width / 2, -13],
        [9, 0],
        [-width - 9, 0],
        [-width / 2, 14],
      ];
      const free = places
        .map(([dx, dy]) => ({ left: centre + dx, right: centre + dx + width, y: y + dy }))
        .filter((box) => box.left > chartArea.left && box.right < chartArea.right)
        .find((box) => !taken.some((other) => overlap(box, other)));
      if (!free) continue;
      taken.push(free);
      ctx.strokeText(name, free.left, free.y);
      ctx.fillText(name, free.left, free.y);
    }
  };
  return { id: "pointNames", afterDatasetsDraw };
}
