import { ETERNITY, json, parseExactly, send } from "./api.js";
import { button, bytes, card, dataTable, duration, editor, element, fill, heading, note, plural } from "./view.js";

const MAX_ANSWER_BYTES = 16 << 20;
const MAX_SHOWN_ROWS = 500;

const query = editor("Native query", undefined);
const result = element("div.result", {}, note("Ctrl+Enter runs the query."));
let running;
let sampleOf;

/** The rows of any query type's answer. */
function rowsOf(entry) {
  if (entry.events) {
    const named = (values) => Object.fromEntries(entry.columns.map((name, index) => [name, values[index]]));
    return entry.events.map((event) => (Array.isArray(event) ? named(event) : event));
  }
  const values = entry.event ?? entry.result;
  return values ? [values].flat().map((row) => ({ timestamp: entry.timestamp, ...row })) : [entry];
}

async function readAnswer(reply) {
  const pieces = [];
  let size = 0;
  for (const reader = reply.body.getReader(); ; ) {
    const { done, value } = await reader.read();
    if (done) return parseExactly(await new Blob(pieces).text());
    pieces.push(value);
    if ((size += value.length) > MAX_ANSWER_BYTES) {
      await reader.cancel();
      throw new Error(`The answer is larger than ${bytes(MAX_ANSWER_BYTES)}. Add a limit, or use ovate export.`);
    }
  }
}

async function answer() {
  running = new AbortController();
  const start = performance.now();
  const entries = await readAnswer(await send("druid/v2", query.value, running.signal));
  const took = duration(Math.round(performance.now() - start));
  const rows = entries.flatMap(rowsOf);
  const cut = rows.length > MAX_SHOWN_ROWS ? `; the first ${MAX_SHOWN_ROWS} are shown` : "";
  const raw = element("details", {}, element("summary", {}, "JSON"));
  raw.addEventListener("toggle", () => raw.append(element("pre", {}, JSON.stringify(entries, null, 2))), { once: true });
  return [card(`${plural(rows.length, "row")} in ${took}${cut}`, dataTable(rows.slice(0, MAX_SHOWN_ROWS))), card("", raw)];
}

const run = button("button.primary", "Run", () => fill(result, answer));
const stop = button("button", "Stop", async () => running?.abort(new Error("The query was stopped.")));
query.onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run.click();

export async function queryPage(name) {
  if (!sampleOf || (name && name !== sampleOf)) {
    sampleOf = name ?? (await json("druid/v2/datasources"))[0] ?? "visits";
    query.value = JSON.stringify({ queryType: "scan", dataSource: sampleOf, intervals: [ETERNITY], limit: 100 }, null, 2);
  }
  return [heading("Query", stop, run), element("div.split", {}, query, result)];
}
