// A CSV file in, a CSV file of predictions out.

import { request } from "./api.js";
import { card, fillLater, h, labelled, note, table } from "./dom.js";
import { figure, plural } from "./format.js";

const PREVIEW_ROWS = 5;
const CSV_LINE = /(?:"[^"]*"|[^"\n])+/g;
const CSV_CELL = /(?:^|,)("(?:[^"]|"")*"|[^,]*)/g;

export function uploadCard({ predictor }, predictPath) {
  const result = h("div.upload", { ariaLive: "polite" });
  const input = h("input", { type: "file", accept: ".csv,.tsv,text/csv" });
  input.onchange = () => {
    const [file] = input.files;
    if (file) fillLater(result, () => predictions(file, predictPath, predictor));
    // Otherwise choosing the same file again, once it is mended, would do nothing.
    input.value = "";
  };
  const caption = "It needs a header with the columns above. The answers keep its order.";
  return card("A whole file", caption, labelled("CSV file", input), result);
}

async function predictions(file, path, predictor) {
  const headers = { "content-type": "text/csv", accept: "text/csv" };
  const csv = await (await request(path, { body: file, headers })).blob();
  const lines = (await csv.text()).match(CSV_LINE);
  const [header, ...rows] = lines.slice(0, PREVIEW_ROWS + 1).map(cellsOf);
  const download = { href: URL.createObjectURL(csv), download: `${predictor}-predictions.csv` };
  return [
    note(`The first answers for ${file.name}:`),
    table(header, rows.map((cells) => cells.map(shortened))),
    h("a.primary", download, `Download ${plural(lines.length - 1, "prediction")}`),
  ];
}

function cellsOf(line) {
  const unquoted = (cell) => cell.replace(/^"|"$/g, "").replaceAll('""', '"');
  return [...line.matchAll(CSV_CELL)].map(([, cell]) => unquoted(cell));
}

const shortened = (cell) => (/^-?\d+\.\d{5}/.test(cell) ? figure(Number(cell)) : cell);
