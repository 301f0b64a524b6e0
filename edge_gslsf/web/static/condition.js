// A point's condition in a word and a shape, as the plant, point and live screens show it.

import { h } from "reports/dom.js";
import { number } from "reports/format.js";

/** Worst first, as in reports/phrases.py. */
export const CONDITIONS = {
  critical: "Critical",
  advanced: "Advanced",
  early: "Early",
  fault: "Fault",
  sensor_fault: "Sensor fault",
  offline: "No data",
  unknown: "Not judged",
  learning: "Learning",
  stopped: "Stopped",
  good: "Good",
};

export function badge(condition) {
  return h("span", { class: `badge ${condition}` }, CONDITIONS[condition]);
}

/** What is left to show of a point when the server itself is out of reach. */
export function unreachable(point) {
  const headline =
    point.condition === "offline"
      ? point.headline
      : `Last seen: ${CONDITIONS[point.condition].toLowerCase()}`;
  return {
    ...point,
    condition: "offline",
    headline,
    health: null,
    rpm: null,
    learnt: null,
    learning: null,
    reason: "",
    detail: "",
    advice: null,
    since: null,
    outlook: null,
    offers: [],
    notices: [],
    values: [],
  };
}

export function meter(share, label) {
  const bar = h("span.meter", { role: "img", "aria-label": label }, h("span"));
  bar.firstChild.style.width = `${100 * share}%`;
  return bar;
}

export function speed(point) {
  return point.rpm === null ? "–" : `${number(Math.round(point.rpm), 6)} rpm`;
}

export function link(screen, name) {
  return `#/${screen}/${encodeURIComponent(name)}`;
}

/** The top of the point and live screens. */
export function heading(point, screen) {
  const tab = (name, text) =>
    h("a", { href: link(name, point.name), "aria-current": name === screen && "page" }, text);
  const place = [h("a", { href: "#/" }, "Plant"), point.asset && ` › ${point.asset}`];
  return [
    h(
      "div",
      {},
      h("p.soft", {}, place),
      h("h1", {}, point.name),
      point.description && h("p.soft", {}, point.description),
    ),
    h("nav.tabs", { "aria-label": "Views of this point" }, tab("point", "History"), tab("live", "Live")),
  ];
}

export function notices(list) {
  return list.map(({ tone, text }) => h("p", { class: `note ${tone}` }, text));
}

export function fact(name, value, detail) {
  return h("div", {}, h("dt", {}, name), h("dd", {}, h("b", {}, value), detail && h("small", {}, detail)));
}
