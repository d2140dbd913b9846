// A CSV file in, a CSV file of predictions out.

import { post } from "./api.js";
import { card, fillLater, h, labelled, note, table, warning } from "./dom.js";
import { figure, plural } from "./format.js";

export function uploadCard(overview) {
  const result = h("div.upload", { ariaLive: "polite" });
  const input = h("input", { type: "file", accept: ".csv,text/csv" });
  input.onchange = () => {
    const [file] = input.files;
    if (file) fillLater(result, () => predictions(overview, file));
    // Otherwise choosing the same file again, once it is mended, would do nothing.
    input.value = "";
  };
  const caption = "It needs a header with the columns above. The answers keep its order.";
  return card("A whole file", caption, labelled("CSV file", input), result);
}

async function predictions({ predictor, version, target }, file) {
  const path = `dashboard/${predictor}/versions/${version}/predictions`;
  const { n_rows, columns, first_rows, warnings, csv } = await post(path, file, "text/csv");
  const answerText = target.task === "regression" ? figure : String;
  const rows = first_rows.map(([answer, ...chances]) => [
    answerText(answer),
    ...chances.map(figure),
  ]);
  const href = URL.createObjectURL(new Blob([csv], { type: "text/csv" }));
  const download = `${predictor}-predictions.csv`;
  return [
    warnings.map(warning),
    note(`The first answers for ${file.name}:`),
    table(columns, rows),
    h("a.primary", { href, download }, `Download ${plural(n_rows, "prediction")}`),
  ];
}
