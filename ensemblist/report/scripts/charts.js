// Chart.js in the page's colours. Colours are functions, so a change of theme only redraws.

import { h } from "./dom.js";

const N_SERIES_COLOURS = 8;

export const colour =
  (name, opacity = "") =>
  () =>
    getComputedStyle(document.documentElement).getPropertyValue(`--${name}`) + opacity;
export const seriesColour = (index) => colour(`series-${index % N_SERIES_COLOURS}`);

function applyTheme() {
  Chart.defaults.color = colour("muted")();
  Object.values(Chart.instances).forEach((drawn) => drawn.update());
}

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.locale = "en";
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", applyTheme);
applyTheme();

export function axis(text, options = {}) {
  return {
    type: "linear",
    title: { display: true, text },
    grid: { color: colour("line") },
    border: { display: false },
    ...options,
    ticks: { maxTicksLimit: 7, color: colour("muted"), ...options.ticks },
  };
}

export function shareAxis(text) {
  const ticks = { stepSize: 0.25, callback: (share) => `${share * 100}%` };
  return axis(text, { min: 0, max: 1, ticks });
}

export function dots(label, data, paint, options = {}) {
  const look = { borderColor: paint, backgroundColor: paint, pointRadius: 5, pointHoverRadius: 7 };
  return { label, data, clip: 8, ...look, ...options };
}

export function line(label, data, paint, options = {}) {
  return dots(label, data, paint, { showLine: true, borderWidth: 2, pointRadius: 0, ...options });
}

/** A dashed line to judge the others by. */
export function guide(data, label = "") {
  const look = { borderDash: [4, 4], borderWidth: 1, pointHoverRadius: 0, order: 1, clip: 0 };
  return line(label, data, colour("muted"), look);
}

export const diagonal = (low, high) => guide([low, high].map((end) => ({ x: end, y: end })));

/** A framed chart, whose `chart` property is the Chart. A point's `tip` is its tooltip. */
export function plot(description, datasets, x, y, { legend = false, plugins = [] } = {}) {
  const canvas = h("canvas", { role: "img", ariaLabel: description });
  const frame = h("div.plot", canvas);
  const labels = { usePointStyle: true, boxHeight: 7, filter: (item) => item.text };
  frame.chart = new Chart(canvas, {
    type: "scatter",
    data: { datasets },
    plugins,
    options: {
      scales: { x, y },
      interaction: { mode: "nearest", intersect: false },
      plugins: {
        legend: { display: legend, position: "bottom", labels },
        tooltip: {
          filter: (item) => item.raw.tip,
          callbacks: { title: () => "", label: (item) => item.raw.tip },
        },
      },
    },
  });
  return frame;
}

/** Chart.js keeps every chart until it is told otherwise. */
export function dropRemovedCharts() {
  for (const drawn of Object.values(Chart.instances)) {
    if (!drawn.canvas.isConnected) drawn.destroy();
  }
}
