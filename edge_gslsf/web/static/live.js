// The latest second of a point, for someone who is mounting its sensor.

import { get } from "page/api.js";
import { badge, fact, heading, meter, notices, speed, unreachable } from "page/condition.js";
import { poll, update } from "page/poll.js";
import { Curve } from "reports/curve.js";
import { fill, h, toggle } from "reports/dom.js";
import { spectrumChart } from "reports/spectrum.js";
import { waveformChart } from "reports/waveform.js";

const INTERVAL = 1_000;

export function showLive(main, signal, name) {
  let point = null;
  let second = null;
  let held = null; // a spectrum that stays behind the live one, to compare two mountings
  let frozen = false;
  let charts = null;
  const [top, messages, status, place] = [
    h("div.heading"),
    h("div"),
    h("section", { hidden: true }),
    h("div.live"),
  ];
  const tools = h(
    "div.tools",
    {},
    toggle("Freeze", false, (on) => (frozen = on)),
    toggle("Keep this spectrum to compare", false, (on) => {
      held = on ? second.spectrum : null;
      redraw();
    }),
  );
  const signalSection = h("section", { hidden: true }, tools, place);
  fill(main, top, messages, status, signalSection);
  document.title = `${name}, live · edge-gslsf`;

  function redraw() {
    charts ??= [
      spectrumChart("Spectrum", () => ({
        curve: second.spectrum,
        baseline: held,
        baselineName: "kept",
        unit: `${second.unit} RMS`,
        rpm: point.rpm,
        logarithmic: true,
      })),
      waveformChart("Waveform", () => ({ curve: second.waveform, unit: second.unit, rpm: point.rpm })),
    ];
    if (!place.firstChild)
      fill(
        place,
        charts.map((chart) => chart.element),
      );
    return Promise.all(charts.map((chart) => chart.redraw()));
  }

  function render(range) {
    update(top, [point.asset, point.description], () => fill(top, heading(point, "live")));
    status.hidden = false;
    fill(status, verdict(point, range));
  }

  async function refresh() {
    const answer = await get("live", { point: name });
    if (signal.aborted) return;
    point = answer.point;
    update(messages, answer.notices, () => fill(messages, notices(answer.notices)));
    render(answer.range);
    signalSection.hidden = !answer.spectra?.spectrum;
    if (signalSection.hidden || frozen) return;
    const { unit, waveform, spectrum } = answer.spectra;
    second = { unit, waveform: Curve.unpack(waveform), spectrum: Curve.unpack(spectrum) };
    await redraw();
  }

  function onlost() {
    signalSection.hidden = true;
    point &&= unreachable(point);
    if (point) render(null);
  }

  poll(refresh, onlost, INTERVAL, signal);
}

/** `range` is the share of the input's range that the peak takes, where the input has a known range. */
function verdict(point, range) {
  const percent = `${(100 * range).toFixed(range < 0.1 ? 1 : 0)}%`;
  return h(
    "div",
    { class: `status ${point.condition}` },
    h("div.verdict", {}, badge(point.condition), h("h2", {}, point.headline)),
    h("p.soft.steady", {}, point.reason, " ", point.condition === "sensor_fault" && point.advice),
    point.values.length > 0 &&
      h(
        "dl.facts.large",
        {},
        point.values.map((value) => fact(...value)),
        fact("Speed", speed(point), point.rpm !== null && point.rpm_source),
        range !== null && fact("Input range used", percent, meter(Math.min(range, 1), percent)),
      ),
  );
}
