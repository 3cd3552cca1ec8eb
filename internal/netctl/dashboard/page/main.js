// The page: it asks for the fleet every second, and redraws.
import { showDetail } from "./detail.js";
import { byId, groupColour, html, number, valueText } from "./dom.js";
import { showEvents } from "./events.js";
import { drawMap } from "./map.js";
import { button, chosen, get, linkTo, linkToNode } from "./state.js";
import { duration, moment, second } from "./time.js";

function showHeader({ nodes = [], events = [], columns, column, about, truth }) {
  const menu = byId("column");
  if ([...menu.options].map((option) => option.value).join("\n") !== columns.join("\n")) {
    menu.replaceChildren(...columns.map((name) => html("option", { value: name }, name)));
  }
  if (menu.value !== column) menu.value = column;
  if (columns.length) byId("model").textContent = about;
  const models = nodes.map((node) => node.model).filter(Boolean);
  const rms = (field) => {
    const known = models.map((model) => model[field]).filter(Number.isFinite);
    return known.length ? number(Math.hypot(...known) / Math.sqrt(known.length)) : undefined;
  };
  const [lost, open] = [nodes.filter((node) => node.lost && !node.left).length, events.filter((event) => !event.end).length];
  const [up, groups] = [nodes.filter((node) => !node.lost).length, new Set(models.map((model) => model.group).filter(Boolean)).size];
  const totals = [
    [up === 1 ? "node up" : "nodes up", up],
    ["lost", lost, lost && "lost"],
    [open === 1 ? "open event" : "open events", open, open && "odd"],
    [groups === 1 ? "group" : "groups", groups || undefined],
    [truth ? `error against ${truth}` : "error", rms("error")],
    ["alone", rms("error_alone")],
  ];
  byId("totals").replaceChildren(
    ...totals.filter(([, value]) => value !== undefined).map(([name, value, tone]) =>
      html("div", {}, html("dt", {}, name), html("dd", { class: tone || "" }, value))),
  );
}

// Nodes that need attention come first.
function showNodes({ nodes = [] }, selected) {
  const urgency = (node) => (node.left ? 0 : node.lost ? 2 : node.problems ? 1 : 0);
  const row = ({ name, value, model = {}, lost, left, problems }, tone) =>
    html(
      "tr",
      { class: name === selected ? "selected" : "" },
      html("td", {}, html("a", { href: linkToNode(name) }, name)),
      html("td", { class: "number", title: value ? moment(value.time) : "" }, valueText(value)),
      html("td", { class: "of-model" }, html("span", { class: "swatch", colour: groupColour(model.group) }), model.group ?? "–"),
      [number(model.error), number(model.error_alone), model.label_age_seconds >= 0 ? duration(model.label_age_seconds * second) : "–"]
        .map((text) => html("td", { class: "number wide of-model" }, text)),
      html("td", { class: tone }, left ? "left" : lost ? "lost" : (problems?.join(", ") ?? (model.follows ? `follows ${model.follows[0]}` : "ok"))),
    );
  byId("nodes").parentElement.classList.toggle("no-model", !nodes.some((node) => node.model));
  byId("nodes").replaceChildren(
    ...nodes.toSorted((a, b) => urgency(b) - urgency(a)).map((node) => row(node, ["faint", "odd", "lost"][urgency(node)])),
  );
}

function showTrouble(text) {
  byId("trouble").hidden = !text;
  byId("trouble").textContent = text ?? "";
}

// A redraw between the press and the release of a button would swallow the click.
let pressed = false;
addEventListener("pointerdown", (event) => (pressed = event.target !== byId("column")));
for (const event of ["pointerup", "pointercancel", "contextmenu"]) addEventListener(event, () => (pressed = false));

let firstChoice; // shown until the user picks a node

async function refresh() {
  const address = location.hash;
  const stale = () => pressed || location.hash !== address;
  try {
    const { node: picked, column = "", colour } = chosen();
    const fleet = await get("fleet", { column });
    if (stale()) return;
    firstChoice ??= fleet.nodes?.find((node) => !node.lost)?.name;
    const selected = [picked, firstChoice].map((name) => fleet.nodes?.find((node) => node.name === name)).find(Boolean);
    const grouped = fleet.nodes?.some((node) => node.model?.group);
    const byGroup = !!grouped && colour === "group";
    byId("colours").hidden = !grouped;
    showTrouble(fleet.trouble && `No node answers: ${fleet.trouble}`);
    showHeader(fleet);
    byId("colours").replaceChildren(button("by value", { colour: undefined }, !byGroup), button("by group", { colour: "group" }, byGroup));
    drawMap(fleet, selected?.name, byGroup);
    byId("differences").replaceChildren(...(fleet.differences ?? []).map((words) => html("li", {}, words)));
    showEvents(fleet);
    showNodes(fleet, selected?.name);
    // A board may take a while over a year of history, and the present does not wait for it.
    if (selected) showDetail(fleet, selected, stale).catch(outOfDate);
  } catch (error) {
    outOfDate(error);
  }
}

const outOfDate = (error) => showTrouble(`This picture is out of date, because netctl does not answer (${error.message}).`);

byId("column").onchange = ({ target }) => (location.hash = linkTo({ column: target.value, at: undefined }));
addEventListener("hashchange", refresh);
for (;;) {
  if (!document.hidden) await refresh();
  await new Promise((resolve) => setTimeout(resolve, second));
}
