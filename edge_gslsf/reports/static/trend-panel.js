// One panel of the trend: health over its grades, or some measured values.

import { words } from "reports/format.js";
import { axis, colour, label, literal, pen } from "reports/plot.js";

// Where there is no health, a mark above the grades says why.
const UNGRADED = {
  stopped: { name: "stopped", symbol: "square", tone: "ghost" },
  unknown: { name: "not judged", symbol: "diamond-open", tone: "doubt" },
  sensor_fault: { name: "sensor fault", symbol: "x", tone: "doubt" },
};
const FEW = 60; // with fewer values than this, each is drawn as a dot
const STEEP = 10; // a rise by this factor calls for a logarithmic scale

export function legendEntries(panel, states) {
  if (panel.bands) return Object.keys(UNGRADED).filter((state) => states.includes(state)).length;
  return panel.lines.length > 1 ? panel.lines.length : 0;
}

export function addPanel({ traces, layout }, panel, { x, states }, { id, domain, legendHeight }) {
  const own = { yaxis: `y${id}`, legend: `legend${id}` };
  const drawn = [...lineTraces(panel, x), ...(panel.bands ? ungradedTraces(states, x) : [])];
  traces.push(...drawn.map((trace) => ({ ...trace, ...own })));
  layout[`yaxis${id}`] = axis("", {
    domain,
    fixedrange: true,
    ...(panel.bands ? healthScale(panel) : valueScale(panel)),
  });

  const above = { xref: "paper", x: 0, xanchor: "left", yref: "paper", y: domain[1], yanchor: "bottom" };
  const font = { size: 12, weight: 600, color: colour("ink") };
  const title = panel.unit ? `${panel.title}, ${panel.unit}` : panel.title;
  layout.annotations.push(label(title, { ...above, yshift: legendHeight && legendHeight + 4, font }));
  const beside = legendHeight ? {} : { x: 1, xanchor: "right" };
  layout[own.legend] = { ...above, ...beside, orientation: "h", font: { size: 11 }, bgcolor: "transparent" };
  for (const band of panel.bands ?? []) addGrade(layout, band, own.yaxis);
}

function lineTraces({ lines, bands }, x) {
  const several = lines.length > 1;
  return lines.map(({ name, values, pen: ownPen }, index) => {
    // A value with no neighbour makes no line, so it needs a dot.
    const needsDot = (value, at) =>
      value !== null && (x.length < FEW || (values[at - 1] == null && values[at + 1] == null));
    const dots = values.some(needsDot) && {
      size: values.map((value, at) => (needsDot(value, at) ? 5 : 0)),
      opacity: 1,
      line: { width: 0 },
    };
    return {
      x,
      y: values,
      name: literal(name),
      ...(dots ? { mode: "lines+markers", marker: dots } : { mode: "lines" }),
      line: bands ? { color: colour("ink"), width: 1.8 } : pen(ownPen ?? index, 1.3),
      showlegend: several,
      hovertemplate: `%{y:.4~r}<extra>${several ? literal(name) : ""}</extra>`,
    };
  });
}

function ungradedTraces(states, x) {
  return Object.entries(UNGRADED).map(([state, { name, symbol, tone }]) => {
    const own = x.filter((_, index) => states[index] === state);
    const marker = { symbol, size: 6, color: colour(tone) };
    return { x: own, y: own.map(() => 106), name, mode: "markers", marker, hoverinfo: "name" };
  });
}

function healthScale({ bands }) {
  return { range: [-3, 112], showgrid: false, tickvals: [0, ...bands.map((band) => band.top)] };
}

/** Logarithmic where a failure would flatten all that came before it. */
function valueScale({ lines }) {
  const sorted = lines.map(({ values }) => values.filter((value) => value > 0).sort((a, b) => a - b));
  const spreads = sorted
    .filter((values) => values.length)
    .map((values) => ({ usual: values[values.length >> 2], most: values.at(-1) }));
  if (spreads.every(({ usual, most }) => most < STEEP * usual))
    return { type: "linear", rangemode: "tozero", nticks: 4 };
  const range = [
    Math.min(...spreads.map(({ usual }) => usual)) / 2,
    1.5 * Math.max(...spreads.map(({ most }) => most)),
  ];
  return { type: "log", range: range.map(Math.log10), dtick: 1, exponentformat: "power", minexponent: 4 };
}

function addGrade(layout, { grade, bottom, top }, yref) {
  const fill = { type: "rect", fillcolor: colour(`${grade}-tint`), line: { width: 0 }, layer: "below" };
  layout.shapes.push({ ...fill, xref: "paper", x0: 0, x1: 1, yref, y0: bottom, y1: top });
  const corner = { xref: "paper", x: 0, xanchor: "left", yref, y: bottom, yanchor: "bottom" };
  layout.annotations.push(label(words(grade), { ...corner, font: { size: 11, color: colour(grade) } }));
}
