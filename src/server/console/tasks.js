import { json, parseExactly, path, send, text } from "./api.js";
import {
  button, bytes, card, count, duration, element, figures, heading, link, listCard, note, plural, problem, table, time,
} from "./view.js";

const isRunning = (task) => task.statusCode === "RUNNING";

function badge(task) {
  const state = (isRunning(task) ? task.runnerStatusCode : task.statusCode).toLowerCase();
  return element(`span.badge.${state}`, {}, state);
}

function progressBar({ phase, rows, done, total }) {
  const bar = element("progress", total ? { max: total, value: done } : {});
  return element("span.progress", {}, bar, `${phase}, ${plural(rows, "row")}`);
}

export async function tasksPage(_, again) {
  again();
  const tasks = await json("ovate/v1/tasks");
  const row = (task) => [
    badge(task),
    link(path`tasks/${task.id}`, task.id),
    link(path`datasources/${task.dataSource}`, task.dataSource),
    time(task.createdTime.slice(0, 19) + "Z"),
    duration(task.duration),
    task.progress ? progressBar(task.progress) : element("span.error", { title: task.errorMsg ?? "" }, task.errorMsg),
  ];
  const headers = ["Status", "Task", "Datasource", "Submitted (UTC)", "#Took", ""];
  const empty = note("No task has run yet. ", link("load", "Load some rows"), ".");
  return [heading("Tasks"), card("", tasks.length ? table(headers, tasks.map(row)) : empty)];
}

function rowsCard({ rows }) {
  const { read, stored, rolledUp, filtered, outsideIntervals, rejected } = rows;
  const counts = { read, stored, "rolled up": rolledUp, filtered, "outside the intervals": outsideIntervals, rejected };
  return card("Rows", figures(Object.fromEntries(Object.entries(counts).map(([name, n]) => [name, count(n)]))));
}

function segmentsCard(report) {
  const changes = ["published", "replaced", "killed"].filter((change) => report[change]?.intervals.length);
  const row = (change) => {
    const { segments, tombstones, rows, intervals } = report[change];
    const spans = intervals.map((interval) => interval.split("/").map(time).join(" to "));
    return [change, count(segments), count(tombstones), count(rows), bytes(report[change].bytes), spans.join(", ")];
  };
  const headers = ["", "#Segments", "#Tombstones", "#Rows", "#Size", "Intervals"];
  return changes.length > 0 && card("Segments", table(headers, changes.map(row)));
}

function rejectsCard(lines) {
  const rejects = lines.split("\n").filter(Boolean).slice(0, 100).map((line) => JSON.parse(line));
  const row = ({ file, line, reason, row }) => [file, count(line), element("span.wrap", {}, reason), element("code", {}, row)];
  return rejects.length > 0 && card("First rejected rows", table(["File", "#Line", "Reason", "Row"], rejects.map(row)));
}

const folded = (title, content) => card("", element("details", {}, element("summary", {}, title), element("pre", {}, content)));

export async function taskPage(id, again) {
  const task = path`druid/indexer/v1/task/${id}`;
  const { status } = await json(`${task}/status`);
  const [reports, log] = await Promise.all([json(`${task}/reports`).catch(() => ({})), text(`${task}/log`)]);
  const report = reports.ovate;
  const page = [
    heading(id, badge(status), isRunning(status) && button("button", "Stop", () => send(`${task}/shutdown`, ""))),
    note(`${status.type} of `, link(path`datasources/${status.dataSource}`, status.dataSource), ` ${duration(status.duration)}`),
    status.errorMsg && problem(status.errorMsg),
    report && status.type !== "kill" && rowsCard(report),
    report && segmentsCard(report),
    listCard("Warnings", report?.warnings),
    listCard("Stored differently from Druid", report?.corrections),
  ];
  if (isRunning(status)) {
    again();
    const progress = (await json("ovate/v1/tasks")).find((other) => other.id === id)?.progress;
    return [...page, progress && card("Progress", progressBar(progress)), log && card("Log", element("pre", {}, log))];
  }
  const [payload, rejects] = await Promise.all([text(task), text(path`ovate/v1/tasks/${id}/rejects`)]);
  return [
    ...page,
    rejectsCard(rejects),
    folded("Spec", JSON.stringify(parseExactly(payload).payload, null, 2)),
    folded("Report", JSON.stringify(reports, null, 2)),
    folded("Log", log),
  ];
}
