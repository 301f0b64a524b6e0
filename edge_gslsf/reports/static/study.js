// The charts of the evaluation and of the paper's study. Their data comes from reports/charts.py.

import { axis, colour, draw, label, literal, pen } from "reports/plot.js";

const SYMBOLS = ["circle", "square", "triangle-up", "diamond", "cross", "x", "star"];
const BELOW = { showlegend: true, legend: { orientation: "h", yref: "container", y: 0, yanchor: "bottom" } };

const dots = (index, size) => ({ color: pen(index).color, symbol: SYMBOLS[index % SYMBOLS.length], size });

export function featureMap(element, { classes }) {
  const traces = classes.map(({ name, x, y }, index) => ({
    x,
    y,
    name: literal(name),
    mode: "markers",
    marker: dots(index, 6),
    opacity: 0.8,
    hoverinfo: "name",
  }));
  const hidden = { visible: false };
  return draw(element, traces, {
    xaxis: hidden,
    yaxis: { ...hidden },
    height: 380,
    margin: { l: 0, r: 0, t: 0, b: 0 },
    ...BELOW,
  });
}

export function filterSpectra(element, { decibels, step }) {
  const colorbar = { title: { text: "dB below its peak", side: "right" }, thickness: 12, outlinewidth: 0 };
  const hovertemplate = "filter %{y}, %{x:.3~r} kHz: %{z} dB<extra></extra>";
  const trace = {
    type: "heatmap",
    z: decibels,
    x0: 0,
    dx: step / 1000,
    y0: 1,
    dy: 1,
    zmin: -30,
    zmax: 0,
    colorscale: "Viridis",
    colorbar,
    hovertemplate,
  };
  return draw(element, [trace], {
    xaxis: axis("frequency, kHz"),
    yaxis: axis("filter, in the order of its peak"),
    height: 380,
  });
}

export function noiseCurve(element, { noise, accuracy, chance }) {
  const level = { xref: "paper", y0: chance, y1: chance, x0: 0, x1: 1 };
  return draw(
    element,
    [
      {
        x: noise,
        y: accuracy,
        mode: "lines+markers",
        line: pen(0),
        hovertemplate: "%{y:.1f}%<extra></extra>",
      },
    ],
    {
      xaxis: axis("added noise: signal-to-noise ratio, dB", { type: "category" }),
      yaxis: axis("balanced accuracy, %", { range: [0, 105] }),
      shapes: [{ type: "line", ...level, line: { color: colour("soft"), dash: "dot", width: 1 } }],
      annotations: [label("chance", { xref: "paper", x: 0, y: chance, yanchor: "bottom" })],
      height: 270,
    },
  );
}

export function byMethod(element, { sets, methods, title }) {
  const traces = methods.map(({ name, values }, index) => ({
    x: sets.map(literal),
    y: values,
    name,
    mode: "markers",
    marker: dots(index, 8),
  }));
  return draw(element, traces, {
    xaxis: axis("", { type: "category", showgrid: false }),
    yaxis: axis(title),
    scattermode: "group",
    scattergap: 0.5,
    height: 300,
    ...BELOW,
  });
}

export function sweep(element, { setting, x, means, deviations, seconds }) {
  const traces = [
    {
      x,
      y: means,
      error_y: { array: deviations, thickness: 1 },
      name: "accuracy",
      mode: "lines+markers",
      line: pen(0),
    },
    { x, y: seconds, yaxis: "y2", name: "time", mode: "lines+markers", line: pen(1) },
  ];
  return draw(element, traces, {
    xaxis: axis(setting, { anchor: "y2" }),
    yaxis: axis("accuracy, %", { domain: [0.44, 1] }),
    yaxis2: axis("time, s", { domain: [0, 0.36], rangemode: "tozero" }),
    height: 320,
  });
}
