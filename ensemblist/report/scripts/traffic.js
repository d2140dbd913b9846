// Requests and latency, over all of the service's workers.

import { getJson, keepFresh } from "./api.js";
import { axis, colour, line, plot, seriesColour } from "./charts.js";
import { card, fillLater, h, note, table, tile } from "./dom.js";
import { count, microseconds, short } from "./format.js";

const POLL_SECONDS = 2;
const WINDOW_SECONDS = 120;

export function trafficCards(predictor) {
  const area = { fill: "origin", backgroundColor: colour("series-0", "22"), pointRadius: 1.5 };
  const rates = line("", [], seriesColour(0), area);
  const frame = plot(
    "Requests a second",
    [rates],
    axis("Seconds ago", { min: 0, max: WINDOW_SECONDS, reverse: true }),
    axis("Requests a second", { min: 0, suggestedMax: 1 }),
  );
  const figures = h("div.traffic");
  let samples = [];
  keepFresh(frame, POLL_SECONDS, () =>
    fillLater(figures, async () => {
      const traffic = await getJson(`dashboard/${predictor}/traffic`);
      const now = performance.now() / 1000;
      samples = samples.filter(({ time }) => now - time < WINDOW_SECONDS);
      samples.push({ time: now, requests: traffic.requests });
      rates.data = samples.slice(1).map(({ time, requests }, i) => {
        const y = Math.max(requests - samples[i].requests, 0) / (time - samples[i].time);
        return { x: now - time, y, tip: `${short(y)} a second` };
      });
      if (frame.isConnected) frame.chart.update();
      return latencyFigures(traffic);
    }),
  );
  return [
    card("Traffic", "While this page has been open.", frame),
    card("Latency", "The time in the model for each request, since the service started.", figures),
  ];
}

function latencyFigures({ requests, failed, models }) {
  const rows = models
    .toSorted((a, b) => b.count - a.count)
    .map((it) => [
      `${it.model} (v${it.version})`,
      count(it.count),
      ...[it.p50_ms, it.p95_ms, it.p99_ms].map((ms) => microseconds(ms * 1000)),
    ]);
  return [
    h("div.tiles.small", tile("Requests", count(requests)), tile("Failed", count(failed))),
    rows.length
      ? table(["Model", "Calls", "Median", "95%", "99%"], rows)
      : note("No model has answered yet."),
  ];
}
