import { json, parseExactly, path, text } from "./api.js";
import { button, card, count, dataTable, editor, element, figures, fill, heading, listCard, note, plural, problem } from "./view.js";

const spec = editor("Task spec", {
  type: "index_parallel",
  spec: {
    dataSchema: {
      dataSource: "visits",
      timestampSpec: { column: "time", format: "iso" },
      dimensionsSpec: { dimensions: ["page", { type: "long", name: "seconds" }] },
      granularitySpec: { segmentGranularity: "day", rollup: false },
    },
    ioConfig: {
      type: "index_parallel",
      inputSource: { type: "inline", data: "time,page,seconds\n2024-05-01T09:30Z,home,12\n2024-05-02T14:00Z,docs,340" },
      inputFormat: { type: "csv", findColumnsFromHeader: true },
    },
  },
});
const result = element("div.result", {}, note("A preview reads a sample of the input, and stores nothing."));

async function preview() {
  const outcome = parseExactly(await text("ovate/v1/preview", spec.value));
  const { sample, columns = [], rows = [], replaces = [] } = outcome;
  const replaced = ({ interval, segments }) => `${interval}: ${plural(segments, "segment")}`;
  const counts = sample && {
    [sample.whole ? "rows" : "rows sampled"]: count(sample.rows),
    filtered: count(sample.filtered),
    "outside the intervals": count(sample.outsideIntervals),
    rejected: count(sample.rejected),
  };
  return [
    outcome.error && problem(outcome.error),
    counts && card("", figures(counts)),
    rows.length > 0 && card("First rows", dataTable(rows)),
    listCard("Stored data that this replaces", replaces.map(replaced)),
    listCard("Bad rows", outcome.badRows),
    listCard("Warnings", outcome.warnings),
    listCard("Stored differently from Druid", outcome.differences),
    listCard("Columns", columns.map(({ name, type }) => `${name}: ${type}`)),
  ];
}

async function submit() {
  const { task } = await json("druid/indexer/v1/task", spec.value);
  location.hash = path`#/tasks/${task}`;
}

export async function loadPage() {
  const actions = [
    button("button", "Preview", () => fill(result, preview)),
    button("button.primary", "Submit", () => fill(result, submit)),
  ];
  return [heading("Load", ...actions), element("div.split", {}, spec, result)];
}
