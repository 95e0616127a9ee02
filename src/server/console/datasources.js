import { ETERNITY, json, path } from "./api.js";
import { timeline } from "./timeline.js";
import { bytes, card, count, element, figures, heading, link, note, problem, table, time } from "./view.js";

export async function datasourcesPage(_, again) {
  again();
  const [names, used] = await Promise.all([
    json("druid/coordinator/v1/metadata/datasources?includeUnused"),
    json("druid/coordinator/v1/datasources?simple"),
  ]);
  const summaries = new Map(used.map(({ name, properties }) => [name, properties.segments]));
  const row = (name) => {
    const segments = summaries.get(name);
    const facts = segments && [count(segments.count), bytes(segments.size), time(segments.minTime), time(segments.maxTime)];
    return [link(path`datasources/${name}`, name), ...(facts ?? ["0", "", "", ""])];
  };
  const headers = ["Datasource", "#Segments", "#Size", "From (UTC)", "To"];
  const empty = note("Nothing is stored yet. ", link("load", "Load some rows"), ".");
  return [heading("Datasources"), card("", names.length ? table(headers, names.map(row)) : empty)];
}

function columnsTable({ columns, aggregators }) {
  const row = ([name, column]) => [
    name,
    element("code", {}, column.typeSignature + (column.hasMultipleValues ? ", multi-value" : "")),
    name === "__time" ? "time" : aggregators?.[name] ? `metric (${aggregators[name].type})` : "dimension",
    column.errorMessage,
  ];
  return table(["Name", "Type", "Role", ""], Object.entries(columns).map(row));
}

export async function datasourcePage(name) {
  const query = { queryType: "segmentMetadata", dataSource: name, intervals: [ETERNITY], merge: true };
  const options = { analysisTypes: ["aggregators"], lenientAggregatorMerge: true };
  const segments = await json(path`ovate/v1/datasources/${name}/timeline`);
  if (!segments.length) return [heading(name), note("This datasource has no segments.")];
  const [metadata] = await json("druid/v2", JSON.stringify({ ...query, ...options })).catch((error) => [{ error }]);
  const visible = segments.filter((segment) => segment.visible.length && !segment.tombstone);
  const hidden = segments.filter((segment) => !segment.visible.length);
  const size = (some) => bytes(some.reduce((sum, segment) => sum + segment.bytes, 0));
  const facts = {
    rows: count(metadata?.numRows ?? 0),
    segments: count(visible.length),
    size: size(visible),
    versions: count(new Set(segments.map((segment) => segment.version)).size),
    "unused, until killed": size(hidden.filter((segment) => !segment.used)),
  };
  return [
    heading(name, link(path`query/${name}`, "Query")),
    card("", figures(facts)),
    card("Timeline", ...timeline(segments)),
    metadata && card("Columns", metadata.error ? problem(metadata.error.message) : columnsTable(metadata)),
  ];
}
