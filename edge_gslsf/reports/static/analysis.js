// One stretch of signal as an analyst reads it: envelope spectrum, velocity spectrum, spectrum and waveform.

import { Curve } from "reports/curve.js";
import { choice, fill, h, toggle } from "reports/dom.js";
import { number } from "reports/format.js";
import { listenButton } from "reports/sound.js";
import { spectrumChart } from "reports/spectrum.js";
import { waveformChart } from "reports/waveform.js";

const SHAFT = { name: "1×", order: 1, pen: 5 };
const VELOCITY_ORDERS = 12;

/** `spectra` and the optional `baseline` come from reports/curves.py. `view` keeps the user's choices. */
export function drawAnalysis(element, spectra, baseline = null, view = {}) {
  const { rpm, unit, markers } = spectra;
  const rms = `${unit} RMS`;
  const marked = new Set(markers.filter((marker) => marker.shown));
  Object.assign(view, { inOrders: false, baseline: true, sidebands: true, ...view });

  function spectrumOf(title, name, own, followsShaft = true) {
    const curve = Curve.unpack(spectra[name]);
    if (!curve) return null;
    // Lines move with the speed, so a baseline from another speed is compared order by order.
    const stretch = followsShaft && rpm && baseline?.rpm ? rpm / baseline.rpm : 1;
    const behind = Curve.unpack(baseline?.[name])?.stretched(stretch);
    return spectrumChart(title, () => ({
      curve,
      rpm,
      inOrders: view.inOrders,
      baseline: view.baseline ? behind : null,
      ...own(),
    }));
  }

  const chosen = () =>
    markers
      .filter((each) => marked.has(each))
      .map((each) => (view.sidebands ? each : { ...each, sidebands: null }));
  const waveform = Curve.unpack(spectra.waveform);
  const threshold = Curve.unpack(spectra.threshold);
  const charts = [
    spectrumOf("Envelope spectrum", "envelope", () => ({
      unit: rms,
      threshold,
      markers: chosen(),
      top: spectra.envelope_top,
    })),
    spectrumOf("Velocity spectrum", "velocity", () => ({
      unit: "mm/s RMS",
      markers: [SHAFT],
      top: (VELOCITY_ORDERS * rpm) / 60,
    })),
    spectrumOf("Spectrum", "spectrum", () => ({ unit: rms, band: spectra.band, logarithmic: true }), false),
    waveformChart("Waveform", () => ({ curve: waveform, unit, rpm }), [listenButton(waveform)]),
  ].filter(Boolean);
  const redraw = () => Promise.all(charts.map((chart) => chart.redraw()));

  function change(name, value) {
    view[name] = value;
    if (name === "inOrders") charts.forEach((chart) => chart.reset());
    redraw();
  }

  function markerToggle(marker) {
    const text = `${marker.name} ${number((marker.order * rpm) / 60, 4)} Hz`;
    const chip = toggle(text, marked.has(marker), (on) => {
      if (on) marked.add(marker);
      else marked.delete(marker);
      redraw();
    });
    chip.title = marker.meaning;
    return chip;
  }

  const tools = h(
    "div.tools",
    {},
    rpm && markers.map(markerToggle),
    rpm &&
      markers.some((marker) => marker.sidebands) &&
      toggle("Sidebands", view.sidebands, (on) => change("sidebands", on)),
    baseline && toggle("Baseline", view.baseline, (on) => change("baseline", on)),
    rpm &&
      choice("Frequency axis", ["Hz", "Orders"], view.inOrders ? "Orders" : "Hz", (name) =>
        change("inOrders", name === "Orders"),
      ),
  );
  const missing =
    !spectra.velocity &&
    h(
      "p.soft",
      {},
      "There is no velocity spectrum, because the signal is not calibrated as an acceleration.",
    );
  fill(
    element,
    tools,
    h(
      "div.analysis",
      {},
      charts.map((chart) => chart.element),
    ),
    missing,
  );
  return redraw();
}
