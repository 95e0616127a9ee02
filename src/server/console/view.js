// What the pages are built from. Text enters the page only as text nodes and attribute values, never as markup.

/** `tag` may carry classes, as in "span.badge.failed". */
export function element(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = Object.assign(document.createElement(name), properties);
  node.classList.add(...classes);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

export const link = (href, label) => element("a", { href: `#/${href}`, title: label }, label);
export const note = (...content) => element("p.note", {}, ...content);
export const problem = (message) => element("p.problem", { role: "alert" }, message);
export const heading = (title, ...more) => element("div.heading", {}, element("h1", {}, title), ...more);
export const card = (title, ...content) => element("section", {}, title && element("h2", {}, title), ...content);
export const listCard = (title, items) =>
  items?.length > 0 && card(title, element("ul", {}, items.map((item) => element("li", {}, item))));

/** Stays disabled while its action runs. */
export function button(tag, label, action) {
  const node = element(tag, { type: "button" }, label);
  node.onclick = async () => {
    node.disabled = true;
    await action().finally(() => (node.disabled = false));
  };
  return node;
}

export function figures(pairs) {
  const figure = ([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value));
  return element("dl.figures", {}, Object.entries(pairs).map(figure));
}

/** A header that starts with # marks a column of numbers. */
export function table(headers, rows, isNumeric = (header) => header.startsWith("#"), label = (h) => h.replace("#", "")) {
  const cell = (tag, column, content) => element(isNumeric(headers[column]) ? `${tag}.number` : tag, {}, content);
  const head = element("tr", {}, headers.map((header, column) => cell("th", column, label(header))));
  const body = rows.map((row) => element("tr", {}, row.map((content, column) => cell("td", column, content))));
  return element("div.scroll", {}, element("table", {}, element("thead", {}, head), element("tbody", {}, body)));
}

/** Rows of data, as objects. */
export function dataTable(rows) {
  const names = [...new Set(rows.flatMap(Object.keys))];
  const show = (name, value) => {
    if (value === null || value === undefined) return element("span.null", {}, "null");
    if (name === "__time") return time(value);
    return typeof value === "string" ? value : JSON.stringify(value);
  };
  const isNumeric = (name) => name !== "__time" && rows.some((row) => typeof row[name] === "number");
  return table(names, rows.map((row) => names.map((name) => show(name, row[name]))), isNumeric, String);
}

/** Keeps its text while other pages are shown, but not in the browser's storage: a spec may hold secrets. */
export function editor(label, value) {
  return element("textarea", { ariaLabel: label, spellcheck: false, value: JSON.stringify(value, null, 2) });
}

/** Shows what `make` gives, or why it failed. */
export async function fill(node, make) {
  const content = await make().catch((error) => problem(error.message));
  node.replaceChildren(...[content].flat().filter(Boolean));
}

export const count = (number) => number?.toLocaleString("en-US") ?? "";
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const duration = (millis) => (millis < 0 ? "" : millis < 1000 ? `${millis} ms` : `${(millis / 1000).toFixed(1)} s`);

export function bytes(number) {
  const power = Math.min(4, Math.floor(Math.log2(number || 1) / 10));
  return `${(number / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** In UTC, without the zeros at its end. */
export function time(instant) {
  const date = new Date(instant);
  if (Number.isNaN(date.getTime())) return String(instant).startsWith("-") ? "−∞" : "∞";
  return date.toISOString().replace(/(T00:00:00\.000|:00\.000|\.000)?Z$/, "").replace("T", " ");
}
