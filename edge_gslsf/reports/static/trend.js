// Trends: health and the measured values, in panels over one axis, with alerts and repairs marked.

import { fill, h, toggle } from "reports/dom.js";
import { moment, number, words } from "reports/format.js";
import { axis, colour, draw, label, literal, pen, upright } from "reports/plot.js";
import { viewer } from "reports/viewer.js";

const PIXELS = { health: 150, panel: 80, title: 38, legendRow: 19, events: 26, margins: 48 };
const EVENTS = {
  raised: { symbol: "triangle-up", tone: "critical" },
  cleared: { symbol: "triangle-down-open", tone: "good" },
  repair: { symbol: "star", tone: "pen-0" },
  note: { symbol: "square-open", tone: "ink" },
  waveform: { symbol: "line-ns-open", tone: "ghost", size: 7 },
};
// Where there is no health, a mark above the bands says why.
const UNGRADED = {
  stopped: { name: "stopped", symbol: "square", tone: "ghost" },
  unknown: { name: "not judged", symbol: "diamond-open", tone: "doubt" },
  sensor_fault: { name: "sensor fault", symbol: "x", tone: "doubt" },
};
const STEEP = 10;
const WIDE = 700;
const FEW = 60; // with fewer values than this, each is drawn as a dot

/**
 * Returns `show(trend, events)`. `trend` comes from reports/trends.py; `events` are `{ time, kind, text }`.
 * `onpick(x)` and `onzoom(range)` are optional.
 */
export function trendChart(element, { hint, tools, onpick, onzoom } = {}) {
  let trend = null;
  let events = [];
  const wanted = new Map();
  const isShown = (panel) => wanted.get(panel.title) ?? panel.shown;
  const toAxis = (x) => (trend.axis ? x : localTime(x));
  const nearest = (x) => trend.x.reduce((best, each, index) => (Math.abs(each - x) < Math.abs(trend.x[best] - x) ? index : best), 0);

  function paint(canvas, range, cursor) {
    const panels = trend.panels.filter(isShown);
    const x = trend.x.map(toAxis);
    const heights = panels.map((panel) => (panel.bands ? PIXELS.health : PIXELS.panel));
    // On a phone a legend has no room beside its title, and goes under it, two names to a row.
    const legends = panels.map((panel) => (canvas.clientWidth < WIDE ? PIXELS.legendRow * Math.ceil(namesIn(panel) / 2) : 0));
    const total = heights.reduce((sum, height, index) => sum + height + legends[index] + PIXELS.title, events.length ? PIXELS.events : 0);
    const layout = { shapes: [], annotations: [], height: total + PIXELS.margins, showlegend: true };
    const traces = [];
    let top = total - (events.length ? PIXELS.events : 0);
    panels.forEach((panel, index) => {
      top -= PIXELS.title + legends[index] + heights[index];
      addPanel(traces, layout, panel, index + 2, x, [top / total, (top + heights[index]) / total], legends[index]);
      if (panel.bands) traces.push(...ungradedTraces(trend.states, x, index + 2));
    });
    layout.yaxis = { domain: [1 - PIXELS.events / total, 1], visible: false, fixedrange: true, range: [-1, 1] };
    traces.push(...eventTraces(events, toAxis));
    for (const event of events.filter(({ kind }) => kind === "raised" || kind === "repair")) {
      layout.shapes.push({ ...upright(toAxis(event.time), { color: colour(EVENTS[event.kind].tone), width: 1, dash: "2px,3px" }), y1: 1 - PIXELS.events / total });
    }
    if (cursor !== null) layout.shapes.push(upright(toAxis(cursor), { color: colour("ink"), width: 1.5 }));
    const spikes = { showspikes: true, spikemode: "across", spikethickness: -1, spikecolor: colour("soft"), spikedash: "solid" };
    layout.xaxis = axis(trend.axis ?? "", { type: trend.axis ? "linear" : "date", range: range.map(toAxis), anchor: "free", position: 0, showgrid: false, showline: true, ticks: "outside", tickcolor: colour("line"), ...spikes });
    return draw(canvas, traces, { ...layout, margin: { l: 48, r: 8, t: 4, b: 44 }, hovermode: "x" });
  }

  function namesIn(panel) {
    if (panel.bands) return Object.keys(UNGRADED).filter((state) => trend.states.includes(state)).length;
    return panel.lines.length > 1 ? panel.lines.length : 0;
  }

  function describe(x) {
    const index = nearest(x);
    const values = trend.panels.filter(isShown).flatMap((panel) =>
      panel.lines.filter((line) => line.values[index] !== null).map((line) => `${line.name} ${number(line.values[index], 4)} ${panel.unit}`.trim()),
    );
    const place = trend.names?.[index] ?? (trend.axis ? number(x, 6) : moment(x));
    return [place, words(trend.states[index] ?? "no_data"), ...values].join(" · ");
  }

  const chart = viewer(
    "Trend",
    {
      extent: () => trend.extent,
      snap: (x) => trend.x[nearest(x)],
      step: (x, direction) => trend.x[nearest(x) + direction] ?? trend.x[nearest(x)],
      fromAxis: (value) => (trend.axis ? Number(value) : fromLocalTime(value)),
      draw: paint,
      describe,
      onpick,
      onzoom,
    },
    { hint, tools },
  );
  const toggles = h("div.tools.panels", { role: "group", "aria-label": "Values to show" });
  fill(element, chart.element, toggles);

  function show(newTrend, newEvents = []) {
    const titles = (each) => String(each?.panels.map((panel) => panel.title));
    const panelToggle = (panel) => toggle(panel.title, isShown(panel), (on) => (wanted.set(panel.title, on), chart.redraw()));
    if (titles(newTrend) !== titles(trend)) fill(toggles, newTrend.panels.map(panelToggle));
    [trend, events] = [newTrend, newEvents];
    return chart.redraw();
  }

  return { show, reset: chart.reset };
}

function addPanel(traces, layout, panel, id, x, domain, legendHeight) {
  const yaxis = `y${id}`;
  const several = panel.lines.length > 1;
  panel.lines.forEach((line, index) => {
    const alone = (value, at) => value !== null && line.values[at - 1] == null && line.values[at + 1] == null;
    const dotted = x.length < FEW || line.values.some(alone);
    traces.push({
      x,
      y: line.values,
      yaxis,
      name: literal(line.name),
      mode: dotted ? "lines+markers" : "lines",
      marker: { size: x.length < FEW ? 5 : line.values.map((value, at) => (alone(value, at) ? 4 : 0)), line: { width: 0 } },
      line: panel.bands ? { color: colour("ink"), width: 1.8 } : pen(line.pen ?? index, 1.3),
      showlegend: several,
      legend: `legend${id}`,
      hovertemplate: `%{y:.4~r}<extra>${several ? literal(line.name) : ""}</extra>`,
    });
  });
  const scale = panel.bands ? { range: [-3, 112], showgrid: false, tickvals: [0, ...panel.bands.map((band) => band.top)] } : valueScale(panel);
  layout[`yaxis${id}`] = axis("", { domain, fixedrange: true, ...scale });
  const above = { x: 0, xanchor: "left", y: domain[1], yanchor: "bottom" };
  const title = panel.unit ? `${panel.title}, ${panel.unit}` : panel.title;
  layout.annotations.push(label(title, { ...above, xref: "paper", yref: "paper", yshift: legendHeight && legendHeight + 4, font: { size: 12, weight: 600, color: colour("ink") } }));
  const beside = legendHeight ? {} : { x: 1, xanchor: "right" };
  layout[`legend${id}`] = { ...above, ...beside, orientation: "h", font: { size: 11 }, bgcolor: "transparent" };
  for (const { grade, bottom, top } of panel.bands ?? []) {
    const across = { xref: "paper", yref: yaxis };
    layout.shapes.push({ type: "rect", ...across, x0: 0, x1: 1, y0: bottom, y1: top, fillcolor: colour(`${grade}-tint`), line: { width: 0 }, layer: "below" });
    layout.annotations.push(label(words(grade), { ...across, x: 0, xanchor: "left", y: bottom, yanchor: "bottom", font: { size: 11, color: colour(grade) } }));
  }
}

/** Logarithmic where a failure would flatten all that came before it. */
function valueScale(panel) {
  const sorted = panel.lines.map((line) => line.values.filter((value) => value > 0).sort((a, b) => a - b)).filter((values) => values.length);
  const usual = (values) => values[values.length >> 2];
  if (!sorted.some((values) => values.at(-1) > STEEP * usual(values))) return { type: "linear", rangemode: "tozero", nticks: 4 };
  const range = [Math.min(...sorted.map(usual)) / 2, 1.5 * Math.max(...sorted.map((values) => values.at(-1)))];
  return { type: "log", range: range.map(Math.log10), dtick: 1, exponentformat: "power", minexponent: 4 };
}

function ungradedTraces(states, x, id) {
  return Object.entries(UNGRADED).map(([state, { name, symbol, tone }]) => {
    const own = x.filter((_, index) => states[index] === state);
    const marker = { symbol, size: 6, color: colour(tone) };
    return { x: own, y: own.map(() => 106), yaxis: `y${id}`, legend: `legend${id}`, name, mode: "markers", marker, hoverinfo: "name" };
  });
}

function eventTraces(events, toAxis) {
  return Object.entries(EVENTS).reverse().map(([kind, { symbol, tone, size = 11 }]) => {
    const own = events.filter((event) => event.kind === kind);
    return {
      x: own.map((event) => toAxis(event.time)),
      y: own.map(() => (kind === "waveform" ? -0.7 : 0.3)),
      text: own.map((event) => literal(event.text.slice(0, 70))),
      mode: "markers",
      marker: { symbol, size, color: colour(tone) },
      showlegend: false,
      hovertemplate: "%{text}<extra></extra>",
    };
  });
}

// Plotly knows no time zones, so it is given the local time as text.
function localTime(time) {
  return new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, -1);
}

function fromLocalTime(text) {
  const [day, time = "00"] = text.split(/[ T]/);
  return new Date(`${day}T${time.length > 2 ? time : `${time}:00`}`).getTime();
}
