// How one model does on the validation rows.

import { axis, colour, diagonal, dots, line, plot, seriesColour, shareAxis } from "./charts.js";
import { card, fill, h, heatTable, labelled, table, tile } from "./dom.js";
import { count, figure, percent, plural, short, span } from "./format.js";

const MOST_CLASSES = 30;

export function qualityCards({ target }, { diagnostics, threshold }) {
  if (!diagnostics) return [];
  if (target.task === "regression") return regressionCards(diagnostics, target);
  if (target.task === "binary") return binaryCards(diagnostics, target, threshold ?? 0.5);
  return multiclassCards(diagnostics, target);
}

/** What each of a curve's thresholds does. */
function outcomes({ thresholds, true_positives, false_positives, n_positive, n_negative }) {
  return thresholds.map((threshold, i) => {
    const [hits, alarms] = [true_positives[i], false_positives[i]];
    return {
      threshold,
      cells: [
        [hits, n_positive - hits],
        [alarms, n_negative - alarms],
      ],
      recall: hits / n_positive,
      alarmRate: alarms / n_negative,
      precision: hits + alarms ? hits / (hits + alarms) : null,
      accuracy: (hits + n_negative - alarms) / (n_positive + n_negative),
      f1: (2 * hits) / (n_positive + hits + alarms),
    };
  });
}

const outcomeTip = ({ threshold, recall, precision }) =>
  `Above ${short(threshold)}: recall ${percent(recall)}, precision ${percent(precision)}`;
const rocPoint = (at) => ({ x: at.alarmRate, y: at.recall, tip: outcomeTip(at) });
const precisionPoint = (at) => ({ x: at.recall, y: at.precision, tip: outcomeTip(at) });

/** The ROC and precision-recall plots of some [name, outcomes] pairs. */
function curvePlots(curves) {
  const lines = (point, start = []) =>
    curves.map(([name, steps], i) => line(name, [...start, ...steps.map(point)], seriesColour(i)));
  const options = { legend: curves.length > 1 };
  const roc = [...lines(rocPoint, [{ x: 1, y: 1 }]), diagonal(0, 1)];
  const precision = lines(precisionPoint);
  return [
    plot("ROC curve", roc, shareAxis("False positive rate"), shareAxis("Recall"), options),
    plot("Precision-recall curve", precision, shareAxis("Recall"), shareAxis("Precision"), options),
  ];
}

function binaryCards({ curve, calibration }, { classes, positive_idx = 1 }, ownThreshold) {
  const names = [classes[positive_idx], classes[1 - positive_idx]].map(String);
  const steps = outcomes(curve);
  const [roc, precision] = curvePlots([[names[0], steps]]);
  const markers = [
    [roc, rocPoint],
    [precision, precisionPoint],
  ].map(([{ chart }, point]) => {
    const marker = dots("", [], colour("series-1"), { order: -1, pointRadius: 6 });
    chart.data.datasets.push(marker);
    return (at) => {
      marker.data = [point(at)];
      chart.update();
    };
  });
  const [reading, figures, matrix] = [h("output"), h("div.tiles.small"), h("div")];
  const distances = steps.map(({ threshold }) => Math.abs(threshold - ownThreshold));
  const own = distances.indexOf(Math.min(...distances));
  const slider = h("input", { type: "range", max: steps.length - 1, value: own, oninput: show });
  function show() {
    const at = steps[slider.value];
    slider.ariaValueText = short(at.threshold);
    const whose = slider.valueAsNumber === own ? ", the model's own threshold" : "";
    fill(reading, `Answer ${names[0]} above `, h("b", short(at.threshold)), whose);
    const shares = { Precision: at.precision, Recall: at.recall, F1: at.f1, Accuracy: at.accuracy };
    fill(
      figures,
      Object.entries(shares).map(([name, share]) => tile(name, percent(share))),
    );
    fill(matrix, confusionTable(names, at.cells));
    markers.forEach((move) => move(at));
  }
  show();
  return [
    card(
      "Threshold",
      "Slide to trade false alarms against misses. The served model does not change.",
      labelled("Threshold", slider),
      reading,
      figures,
    ),
    card("Confusion matrix", "The validation rows at that threshold.", matrix),
    card("ROC", `For the class ${names[0]}. The dot is that threshold.`, roc),
    card(
      "Precision and recall",
      `For the class ${names[0]}. The dot is that threshold.`,
      precision,
    ),
    calibrationCard(calibration, `Probability of ${names[0]}`),
  ];
}

function multiclassCards({ confusion, per_class, calibration, class_curves }, { classes }) {
  const shown = [...classes.keys()]
    .sort((a, b) => per_class.support[b] - per_class.support[a])
    .slice(0, MOST_CLASSES)
    .sort((a, b) => a - b);
  const names = shown.map((k) => String(classes[k]));
  const counts = new Map(confusion.map(([actual, answered, n]) => [`${actual} ${answered}`, n]));
  const cells = shown.map((row) => shown.map((column) => counts.get(`${row} ${column}`) ?? 0));
  const which = shown.length < classes.length ? `The ${shown.length} commonest classes. ` : "";
  const matrix = card(
    "Confusion matrix",
    `${which}The shade is the share of the actual class.`,
    confusionTable(names, cells),
  );
  matrix.classList.toggle("wide", shown.length > 8);
  const byClass = shown.map((k, i) => [
    names[i],
    count(per_class.support[k]),
    ...["precision", "recall", "f1"].map((name) => percent(per_class[name][k])),
  ]);
  const curves = Object.entries(class_curves)
    .filter(([, curve]) => curve.n_positive > 0)
    .map(([k, curve]) => [String(classes[k]), outcomes(curve)]);
  const [roc, precision] = curves.length ? curvePlots(curves) : [];
  return [
    matrix,
    card("By class", which, table(["Class", "Rows", "Precision", "Recall", "F1"], byClass)),
    roc && card("ROC", "Each of the commonest classes against the rest.", roc),
    roc &&
      card("Precision and recall", "Each of the commonest classes against the rest.", precision),
    calibrationCard(calibration, "Probability of the likeliest class"),
  ];
}

function confusionTable(names, cells) {
  const totals = cells.map((row) => row.reduce((sum, n) => sum + n) || 1);
  return heatTable("actual\u00a0↓ answered\u00a0→", names, (row, column) => ({
    text: cells[row][column] || names.length <= 8 ? count(cells[row][column]) : "",
    strength: cells[row][column] / totals[row],
    tone: row === column ? "accent" : "bad",
  }));
}

/** A radius for each count, by area. */
function radii(counts, largest) {
  const most = Math.max(...counts);
  return counts.map((n) => 1.5 + largest * Math.sqrt(n / most));
}

function calibrationCard({ predicted, observed, counts }, title) {
  const points = predicted.map((x, i) => ({
    x,
    y: observed[i],
    tip: `${plural(counts[i], "row")}: said ${percent(x)}, was ${percent(observed[i])}`,
  }));
  const sets = [
    line("", points, seriesColour(0), { pointRadius: radii(counts, 6) }),
    diagonal(0, 1),
  ];
  return card(
    "Calibration",
    "On the dashed line, a probability means what it says. Larger dots hold more rows.",
    plot("Calibration curve", sets, shareAxis(title), shareAxis("Observed share")),
  );
}

function regressionCards({ edges, cells, residual_edges, residual_counts }, { name }) {
  const middle = (ends, i) => (ends[i] + ends[i + 1]) / 2;
  const points = cells.map(([actual, predicted, n]) => {
    const [x, y] = [middle(edges, actual), middle(edges, predicted)];
    return { x, y, tip: `${plural(n, "row")} near ${figure(x)}, predicted near ${figure(y)}` };
  });
  const pointRadius = radii(
    cells.map(([, , n]) => n),
    6,
  );
  const cloud = dots("", points, colour("series-0", "99"), { pointRadius, borderWidth: 0 });
  const range = { min: edges[0], max: edges.at(-1), ticks: { includeBounds: false } };
  const heights = residual_counts.map((y, i) => ({
    x: middle(residual_edges, i),
    y,
    tip: `${plural(y, "row")} from ${span(residual_edges.slice(i, i + 2))}`,
  }));
  const histogram = dots("", heights, seriesColour(0), { type: "bar", categoryPercentage: 1 });
  const residualAxis = { offset: false, grid: { display: false } };
  return [
    card(
      "Predicted against actual",
      "Rows in bins; larger dots hold more. On the dashed line the model is right.",
      plot(
        "Predicted against actual values",
        [cloud, diagonal(range.min, range.max)],
        axis(`Actual ${name}`, range),
        axis("Predicted", range),
      ),
    ),
    card(
      "Residuals",
      "Right of zero the model guessed too low. The outer bars take in all that lies beyond.",
      plot("Residuals", [histogram], axis("Actual less predicted", residualAxis), axis("Rows")),
    ),
  ];
}
