// The trend chart: which panels are on show, and what its cursor reads.

import { fill, h, toggle } from "reports/dom.js";
import { moment, number, words } from "reports/format.js";
import { draw } from "reports/plot.js";
import { trendFigure } from "reports/trend-figure.js";
import { viewer } from "reports/viewer.js";

/**
 * Returns `show(trend, events)`. `trend` comes from reports/trends.py; `events` are `{ time, kind, text }`.
 * `onpick(x)` and `onzoom(range)` are optional.
 */
export function trendChart(element, { hint, tools, onpick, onzoom } = {}) {
  let trend = null;
  let events = [];
  const wanted = new Map();
  const isShown = (panel) => wanted.get(panel.title) ?? panel.shown;

  function nearest(x) {
    const distances = trend.x.map((each) => Math.abs(each - x));
    return distances.indexOf(distances.reduce((least, each) => Math.min(least, each), Infinity));
  }

  function paint(canvas, range, cursor) {
    const toAxis = trend.axis ? Number : localTime;
    const shown = { ...trend, panels: trend.panels.filter(isShown) };
    const { traces, layout } = trendFigure(shown, events, {
      range,
      cursor,
      toAxis,
      width: canvas.clientWidth,
    });
    return draw(canvas, traces, layout);
  }

  function describe(x) {
    const index = nearest(x);
    const parts = [
      trend.names?.[index] ?? (trend.axis ? number(x, 6) : moment(x)),
      words(trend.states[index] ?? "no_data"),
    ];
    for (const { lines, unit } of trend.panels.filter(isShown)) {
      for (const { name, values } of lines) {
        if (values[index] != null) parts.push(`${name} ${number(values[index], 4)} ${unit}`.trim());
      }
    }
    return parts.join(" · ");
  }

  const behaviour = {
    extent: () => trend.extent,
    snap: (x) => trend.x[nearest(x)] ?? x,
    step: (x, direction) => trend.x[nearest(x) + direction] ?? x,
    fromAxis: (value) => (trend.axis ? Number(value) : fromLocalTime(value)),
    draw: paint,
    describe,
    onpick,
    onzoom,
  };
  const chart = viewer("Trend", behaviour, { hint, tools });
  const toggles = h("div.tools.panels", { role: "group", "aria-label": "Values to show" });
  fill(element, chart.element, toggles);

  function panelToggle(panel) {
    return toggle(panel.title, isShown(panel), (on) => {
      wanted.set(panel.title, on);
      chart.redraw();
    });
  }

  function show(newTrend, newEvents = []) {
    const titles = (each) => String(each?.panels.map((panel) => panel.title));
    if (titles(newTrend) !== titles(trend)) fill(toggles, newTrend.panels.map(panelToggle));
    [trend, events] = [newTrend, newEvents];
    return chart.redraw();
  }

  return { show, reset: chart.reset };
}

// Plotly knows no time zones, so it is given the local time as text.
function localTime(time) {
  return new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, -1);
}

function fromLocalTime(text) {
  const [day, time = "00"] = text.split(/[ T]/);
  return new Date(`${day}T${time.length > 2 ? time : `${time}:00`}`).getTime();
}
