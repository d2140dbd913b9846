// Building elements. Strings only ever become text nodes, so users' names cannot become markup.

const MOST_LETTERS_ACROSS = 36;

/** `h("p.note", {title: "x"}, "text", child)`. The properties are optional; empty children go. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else element[name] = value;
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  const isShown = (child) => child != null && child !== false;
  element.replaceChildren(...children.flat(Infinity).filter(isShown));
  return element;
}

/** Shows what `work` returns, or its error. Of overlapping calls for one element, the last wins. */
export async function fillLater(element, work) {
  const turn = (element.turn = Symbol());
  element.ariaBusy = "true";
  const content = await work().catch(problem);
  if (element.turn !== turn) return;
  element.ariaBusy = "false";
  fill(element, content);
}

export const problem = (error) => h("p.problem", { role: "alert" }, error.message);
export const warning = (text) => h("p.warning", text);
export const note = (...text) => h("p.note", text);
export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);
export const grid = (...cards) => h("div.grid", cards);
export const labelled = (text, control) => {
  control.ariaLabel = text;
  return h("label", h("span", text), control);
};

export function card(title, caption, ...content) {
  return h("article.card", h("h3", title), caption && note(caption), content);
}

export function section(title, ...content) {
  const id = title.toLowerCase().replaceAll(" ", "-");
  return h("section", { id, ariaLabel: title }, h("h2", title), content);
}

export function tile(label, value, detail) {
  return h("div.tile", h("span", label), h("strong", value), detail && h("small", detail));
}

/** `choices` are [value, text] pairs; `onPick` gets the value. */
export function picker(choices, chosen, onPick) {
  const options = choices.map(([value, text]) => h("option", { selected: value === chosen }, text));
  const select = h("select", options);
  select.onchange = () => onPick(choices[select.selectedIndex][0]);
  return select;
}

export const scroller = (table) => h("div.scroller", { tabIndex: 0 }, table);

export function table(headings, rows) {
  const head = h(
    "tr",
    headings.map((text) => h("th", { scope: "col" }, text)),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      cells.map((cell) => h("td", cell)),
    ),
  );
  return scroller(h("table", h("thead", head), h("tbody", body)));
}

/**
 * A square table. `cellAt(row, column)` gives a cell's text, tone and strength from 0 to 1.
 * Names that would not fit side by side are numbered, and the columns go by the numbers.
 */
export function heatTable(corner, names, cellAt) {
  const isNumbered = names.length * Math.max(...names.map((it) => it.length)) > MOST_LETTERS_ACROSS;
  const rows = names.map((name, row) => {
    const cells = names.map((_, column) => {
      const { text, strength, tone = "accent" } = cellAt(row, column);
      return h("td", { "--strength": strength, "--tone": `var(--${tone})` }, text);
    });
    const label = isNumbered ? `${row + 1}  ${name}` : name;
    return h("tr", h("th", { scope: "row", title: name }, label), cells);
  });
  const headings = names.map((name, column) =>
    h("th", { scope: "col", title: name }, isNumbered ? String(column + 1) : name),
  );
  const head = h("tr", h("td.corner", corner), headings);
  const size = names.length > 8 ? "dense" : "roomy";
  const kind = `${size}${isNumbered ? ".numbered" : ""}`;
  return scroller(h(`table.heat.${kind}`, h("thead", head), h("tbody", rows)));
}

/** A bar for each [name, value] pair. Signed bars grow either way from the middle. */
export function bars(pairs, format, { signed = false } = {}) {
  const largest = Math.max(...pairs.map(([, value]) => Math.abs(value))) || 1;
  const lines = pairs.map(([name, value]) => [
    h("dt", { title: name }, name),
    h(
      "dd",
      h("span.track", h(value < 0 ? "i.down" : "i.up", { "--size": Math.abs(value) / largest })),
      h("span.value", format(value)),
    ),
  ]);
  return h(signed ? "dl.bars.signed" : "dl.bars", lines);
}
