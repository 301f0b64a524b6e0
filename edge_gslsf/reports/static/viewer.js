// The frame around a chart: its title, and a zoom and a cursor that work by mouse, finger and keyboard.

import { button, h } from "reports/dom.js";

const KEYS = "Arrow keys move the cursor, with Shift in fine steps. Plus and minus zoom, and 0 shows all.";

/**
 * `chart` has:
 * - `extent()`: the first and last x;
 * - `home()`, optional: the range to show at first;
 * - `draw(element, range, cursor)`;
 * - `snap(x, reach)`: the x within `reach` at which the cursor comes to rest;
 * - `step(x, direction)`: the next x that has a value;
 * - `describe(x)`: the readout;
 * - `fromAxis(value)`, `onzoom(range)` and `onpick(x)`, all optional.
 */
export function viewer(title, chart, { hint = "", tools = [] } = {}) {
  let zoomed = null;
  let cursor = null;
  let listening = false;
  const readout = h("output.readout", {}, hint);
  const canvas = h("div.plot", {
    tabindex: 0,
    role: "application",
    "aria-label": `${title}. ${KEYS}`,
    onkeydown,
  });
  const zoomButtons = h(
    "div.choice.zoom",
    {},
    button("+", () => zoomBy(1 / 2), { "aria-label": `Zoom in: ${title}` }),
    button("−", () => zoomBy(2), { "aria-label": `Zoom out: ${title}` }),
    button("Reset", () => zoomTo(null), { "aria-label": `Reset: ${title}` }),
  );
  const caption = h("figcaption", {}, h("h3", {}, title), h("div.tools", {}, tools, zoomButtons));
  const element = h("figure.viewer", {}, caption, canvas, readout);

  const range = () => zoomed ?? chart.home?.() ?? chart.extent();
  const width = () => range()[1] - range()[0];

  async function redraw() {
    readout.textContent = cursor === null ? hint : chart.describe(cursor);
    await chart.draw(canvas, range(), cursor);
    if (!listening && canvas.on) listen();
  }

  function listen() {
    const fromAxis = chart.fromAxis ?? Number;
    listening = true;
    canvas.on("plotly_relayout", (change) => {
      if (change["xaxis.autorange"]) zoomTo(null);
      else if (Object.keys(change).some((key) => key.startsWith("xaxis.range")))
        zoomTo(canvas.layout.xaxis.range.map(fromAxis));
    });
    canvas.on("plotly_click", ({ points }) => {
      moveCursor(chart.snap(fromAxis(points[0].x), width() / 150));
      chart.onpick?.(cursor);
    });
  }

  function zoomTo(wanted) {
    const [first, last] = chart.extent();
    const span = wanted && Math.min(wanted[1] - wanted[0], last - first);
    const start = wanted && Math.min(Math.max(wanted[0], first), last - span);
    zoomed = wanted && [start, start + span];
    redraw();
    chart.onzoom?.(zoomed);
  }

  function zoomBy(factor) {
    const middle = cursor ?? range()[0] + width() / 2;
    zoomTo([middle - (width() * factor) / 2, middle + (width() * factor) / 2]);
  }

  function moveCursor(x) {
    cursor = x;
    if (x < range()[0] || x > range()[1]) zoomBy(1);
    else redraw();
  }

  function nudge(direction, fine) {
    const stride = width() / 50;
    const from = cursor ?? range()[direction > 0 ? 0 : 1];
    const far = fine ? from : chart.snap(from + direction * stride, stride / 2);
    moveCursor((far - from) * direction > 0 ? far : chart.step(from, direction));
  }

  function onkeydown(event) {
    const action = {
      ArrowLeft: () => nudge(-1, event.shiftKey),
      ArrowRight: () => nudge(1, event.shiftKey),
      "+": () => zoomBy(1 / 2),
      "=": () => zoomBy(1 / 2),
      "-": () => zoomBy(2),
      0: () => zoomTo(null),
      Enter: () => cursor !== null && chart.onpick?.(cursor),
      Escape: () => {
        cursor = null;
        redraw();
      },
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  function reset() {
    zoomed = cursor = null;
  }

  return { element, redraw, reset };
}
