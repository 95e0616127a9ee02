// A picture of a datasource's chunks. Each lies on top of the older versions that it hides.

import { bytes, element, note, plural, time } from "./view.js";

const MAX_LANES = 8;
const DAY = 86_400_000;
const KINDS = { visible: "visible", hidden: "overshadowed", unused: "marked unused", tombstone: "tombstone" };

/** The segments of one interval and version, as one box, newest version first. */
function chunksOf(segments) {
  const chunks = new Map();
  for (const segment of segments) {
    const key = [segment.start, segment.end, segment.version, segment.used].join();
    if (!chunks.has(key)) chunks.set(key, { ...segment, bytes: 0, rows: 0, segments: 0 });
    const chunk = chunks.get(key);
    chunk.bytes += segment.bytes;
    chunk.rows += segment.rows ?? NaN;
    chunk.segments += segment.tombstone ? 0 : 1;
  }
  return [...chunks.values()].sort((a, b) => (a.version < b.version) - (a.version > b.version));
}

/** Gives each chunk the lane below the newer ones that it overlaps. */
function stack(chunks) {
  const edges = [...new Set(chunks.flatMap(({ start, end }) => [start, end]))].sort((a, b) => a - b);
  const position = new Map(edges.map((edge, index) => [edge, index]));
  const depths = edges.map(() => 0);
  for (const chunk of chunks) {
    const [from, to] = [position.get(chunk.start), position.get(chunk.end)];
    const above = depths.slice(from, to);
    chunk.lane = above.reduce((a, b) => Math.max(a, b), 0);
    chunk.isCovered = above.every((depth) => depth > 0);
    depths.fill(chunk.lane + 1, from, to);
  }
  return edges;
}

function kindOf(chunk) {
  if (chunk.visible.length) return chunk.segments ? "visible" : "tombstone";
  return chunk.used || chunk.isCovered ? "hidden" : "unused";
}

function describe(chunk) {
  const rows = Number.isNaN(chunk.rows) ? [] : [plural(chunk.rows, "row")];
  const content = chunk.segments ? [plural(chunk.segments, "segment"), ...rows, bytes(chunk.bytes)] : [];
  return [`${time(chunk.start)} to ${time(chunk.end)}`, KINDS[kindOf(chunk)], ...content, `version ${chunk.version}`].join(" · ");
}

function place(node, start, end, [from, to]) {
  const share = (instant) => (100 * (Math.min(Math.max(instant, from), to) - from)) / (to - from);
  Object.assign(node.style, { left: `${share(start)}%`, width: `${share(end) - share(start)}%` });
  return node;
}

/** The parts of it that no newer version hides are in colour, as high as the chunk is large. */
function box(chunk, range, largest, detail) {
  const kind = kindOf(chunk);
  const shown = [Math.max(chunk.start, range[0]), Math.min(chunk.end, range[1])];
  const parts = (kind === "visible" ? chunk.visible : []).map(([start, end]) => place(element("i"), start, end, shown));
  const node = element(`div.chunk.${kind}`, { tabIndex: 0, title: describe(chunk) }, parts);
  node.append(element("span", {}, chunk.segments ? bytes(chunk.bytes) : ""));
  node.style.setProperty("--lane", chunk.lane);
  node.style.setProperty("--size", `${Math.max(4, (100 * chunk.bytes) / largest)}%`);
  node.onfocus = node.onpointerenter = () => (detail.textContent = node.title);
  return place(node, chunk.start, chunk.end, range);
}

/** Labels at the ends of chunks, far enough apart to be read. */
function axis(edges, range) {
  const gap = (range[1] - range[0]) / 9;
  const ticks = [];
  for (const edge of edges) {
    if (edge >= (ticks.at(-1) ?? -Infinity) + gap && edge + gap / 1.5 <= range[1]) ticks.push(edge);
  }
  return element("div.axis", {}, ticks.map((tick) => place(element("span", {}, time(tick)), tick, tick + gap, range)));
}

export function timeline(segments) {
  const chunks = chunksOf(segments);
  // The ends of a chunk of all time lie beyond any date.
  const edges = stack(chunks).filter((edge) => !Number.isNaN(new Date(edge).getTime()));
  const range = edges.length > 1 ? [edges[0], edges.at(-1)] : [0, DAY];
  const drawn = chunks.filter((chunk) => chunk.lane < MAX_LANES);
  const largest = drawn.reduce((most, chunk) => Math.max(most, chunk.bytes), 1);
  const left = chunks.length > drawn.length ? ` ${plural(chunks.length - drawn.length, "older chunk")} not shown.` : "";
  const detail = note(`Newer versions lie above those that they hide. Point at a chunk for its details.${left}`);
  const lanes = element("div.lanes", {}, drawn.map((chunk) => box(chunk, range, largest, detail)));
  lanes.style.setProperty("--lanes", drawn.reduce((most, chunk) => Math.max(most, chunk.lane + 1), 1));
  const key = ([kind, name]) => element("span", {}, element(`b.${kind}`), name);
  return [element("div.legend", {}, Object.entries(KINDS).map(key)), lanes, axis(edges, range), detail];
}
