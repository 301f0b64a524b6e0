// The plant, or the fleet: every point by asset, worst first.

import { get } from "page/api.js";
import { CONDITIONS, badge, link, meter, notices, speed, unreachable } from "page/condition.js";
import { poll, update } from "page/poll.js";
import { sparkline } from "page/sparkline.js";
import { fill, h } from "reports/dom.js";
import { count } from "reports/format.js";
import { preloadLibrary } from "reports/plot.js";

const INTERVAL = 3_000;

export function showPlant(main, signal) {
  let plant = null;
  let only = null; // the condition that the list is narrowed to
  const title = h("div");
  const search = h("input", {
    type: "search",
    placeholder: "Find a point or an asset",
    "aria-label": "Find a point or an asset",
    oninput: render,
  });
  const [messages, tiles, list] = [
    h("div"),
    h("div.tiles", { role: "group", "aria-label": "Show only" }),
    h("div"),
  ];
  const instead = h("div");
  const showAssets = assetList(list);
  fill(main, h("div.heading", {}, title, search), messages, tiles, list, instead);

  function tile(condition, amount) {
    const onclick = () => {
      only = only === condition ? null : condition;
      render();
    };
    const attributes = {
      type: "button",
      class: condition,
      "aria-pressed": String(only === condition),
      "data-key": condition,
      onclick,
    };
    return h("button", attributes, h("b", {}, amount), badge(condition));
  }

  function render() {
    if (!plant) return;
    const { points, fleet } = plant;
    const tally = Object.keys(CONDITIONS).map((condition) => [
      condition,
      points.filter((point) => point.condition === condition).length,
    ]);
    const wanted = search.value.trim().toLowerCase();
    const matches = (point) =>
      [point.name, point.asset, point.node, point.description].some((text) =>
        text?.toLowerCase().includes(wanted),
      );
    const shown = points.filter((point) => (!only || point.condition === only) && matches(point));
    const nodes = new Set(points.map((point) => point.node));
    document.title = `${plant.title} · edge-gslsf`;
    fill(
      title,
      h("h1", {}, plant.title),
      h(
        "p.soft",
        {},
        count(points.length, "point"),
        fleet && ` on ${count(nodes.size, "node")}`,
        ", worst first",
      ),
    );
    update(messages, plant.notices, () => fill(messages, notices(plant.notices)));
    update(tiles, [tally, only], () =>
      fill(
        tiles,
        tally.filter(([condition, amount]) => amount || condition === only).map((pair) => tile(...pair)),
      ),
    );
    showAssets(shown, fleet);
    fill(instead, !shown.length && nothing(plant));
    search.hidden = !points.length;
  }

  async function refresh() {
    plant = await get("plant");
    if (signal.aborted) return;
    render();
    if (!plant.fleet) setTimeout(preloadLibrary, 200); // so that it is ready when a point is opened
  }

  function onlost() {
    plant &&= { ...plant, notices: [], points: plant.points.map(unreachable) };
    render();
  }

  poll(refresh, onlost, INTERVAL, signal);
}

function columns(fleet) {
  const names = ["Condition", "Point", "What", "Health", fleet ? "Last 24 hours" : "Last 30 days", "Speed"];
  return h(
    "div.columns",
    { "aria-hidden": "true" },
    names.map((name) => h("span", {}, name)),
  );
}

function byAsset(points) {
  const groups = new Map();
  for (const point of points) {
    const key = JSON.stringify([point.node, point.asset ?? [point.name]]);
    groups.set(key, [...(groups.get(key) ?? []), point]);
  }
  return groups;
}

/** Each asset keeps its element from one refresh to the next, or a long list would jump under the reader. */
function assetList(list) {
  let sections = new Map();
  return (points, fleet) => {
    const groups = byAsset(points);
    sections = new Map([...groups.keys()].map((key) => [key, sections.get(key) ?? h("section.asset")]));
    for (const [key, own] of groups) {
      const { asset, node } = own[0];
      const title = () => (asset || fleet) && h("h2", {}, asset, fleet && h("small", {}, ` on ${node}`));
      update(sections.get(key), own, () =>
        fill(
          sections.get(key),
          title(),
          h(
            "ul",
            {},
            own.map((point) => row(point, fleet)),
          ),
        ),
      );
    }
    update(list, [...groups.keys()], () =>
      fill(list, groups.size > 0 && columns(fleet), [...sections.values()]),
    );
  };
}

function row(point, fleet) {
  const name = fleet ? point.name : h("a", { href: link("point", point.name) }, point.name);
  const { learnt, health } = point;
  return h(
    "li",
    { class: `row ${point.condition}` },
    h("span.condition", {}, badge(point.condition)),
    h("span.name", {}, h("b", {}, name), h("small", {}, point.description)),
    h(
      "span.what",
      {},
      h("span", {}, point.headline),
      h("small", {}, point.detail),
      h("small", {}, point.advice),
      learnt !== null &&
        h("small.learning", {}, meter(learnt, "Learning"), ` ${Math.floor(100 * learnt)}% learnt`),
    ),
    h(
      "span.health",
      {},
      health === null ? "–" : [h("b", {}, health), meter(health / 100, `Health ${health} of 100`)],
    ),
    h("span.spark", {}, sparkline(point.recent)),
    h("span.speed", {}, speed(point)),
  );
}

function nothing({ points }) {
  const [title, help] = points.length
    ? ["No point matches", "Clear the search, or press the chosen condition again."]
    : ["No node has reported yet", "A gateway appears here as soon as it publishes to this broker."];
  return h("section.empty", {}, h("h2", {}, title), h("p.soft", {}, help));
}
