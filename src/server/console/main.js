// Shows the page that the address names. A page is a function of its name and of `again`, which asks for a refresh.

import { json } from "./api.js";
import { datasourcePage, datasourcesPage } from "./datasources.js";
import { loadPage } from "./load.js";
import { queryPage } from "./query.js";
import { taskPage, tasksPage } from "./tasks.js";
import { problem } from "./view.js";

const PAGES = new Map([
  ["tasks", [tasksPage, taskPage]],
  ["datasources", [datasourcesPage, datasourcePage]],
  ["load", [loadPage]],
  ["query", [queryPage, queryPage]],
]);
const REFRESH_MILLIS = 700;

const main = document.querySelector("main");
let latest;

async function show() {
  const turn = (latest = Symbol());
  const [, section, name] = location.hash.split("/");
  const [list, single = list] = PAGES.get(section) ?? PAGES.get("tasks");
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.hash === `#/${section ?? "tasks"}` ? "page" : null;
  }
  let refreshes = false;
  const render = async () => (name ? single : list)(name && decodeURIComponent(name), () => (refreshes = true));
  const content = await render().catch((error) => [problem(error.message)]);
  if (turn !== latest) return;
  // A page that has not changed stays, with its selection and its focus. So does one that is being clicked.
  const nodes = content.filter(Boolean);
  const isSame = nodes.length === main.children.length && nodes.every((node, i) => node.isEqualNode(main.children[i]));
  if (!isSame && !(refreshes && main.matches(":active"))) main.replaceChildren(...nodes);
  if (refreshes) setTimeout(() => turn === latest && show(), REFRESH_MILLIS);
}

addEventListener("hashchange", show);
show();
json("status").then(({ version }) => (document.querySelector("#version").textContent = version));
