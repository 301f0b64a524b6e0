// One saved waveform with its spectra, and the way to its neighbours.

import { address, analyse, latestOnly } from "page/api.js";
import { badge } from "page/condition.js";
import { update } from "page/poll.js";
import { drawAnalysis } from "reports/analysis.js";
import { button, fill, h } from "reports/dom.js";
import { duration, moment } from "reports/format.js";
import { discard } from "reports/plot.js";

export function clipSection(point, actions) {
  let clips = [];
  let current = null;
  const fetchClip = latestOnly((clip) => analyse("clip", { point, clip }));
  const view = {}; // the choices of axis and markers, which last from one waveform to the next
  const [title, tools, charts] = [h("h2", {}, "Waveform and spectra"), h("div.tools"), h("div")];
  const summary = h(
    "div",
    { "aria-live": "polite" },
    h(
      "p.empty.soft",
      {},
      "No waveform was saved in this span. One is saved with each alert, and a few times a day.",
    ),
  );
  const element = h("section", { tabindex: -1 }, h("div.title", {}, title, tools), summary, charts);

  async function show(id, { reveal = false, picked = null } = {}) {
    current ??= { id };
    element.ariaBusy = "true";
    if (!charts.firstChild) fill(summary, h("p.empty.soft", {}, "Analysing the waveform…"));
    if (reveal) element.focus();
    try {
      const answer = await fetchClip(id);
      if (!answer) return;
      current = answer.clip;
      title.textContent = `Waveform of ${moment(current.time)}`;
      fill(summary, describe(answer, picked));
      renderTools();
      discard(charts);
      await drawAnalysis(charts, answer.spectra, answer.baseline?.spectra, view);
    } catch (error) {
      discard(charts);
      fill(charts);
      fill(summary, h("p.note.bad", {}, error.message));
    }
    element.ariaBusy = "false";
    if (reveal) element.scrollIntoView({ block: "start" });
  }

  function renderTools() {
    const earlier = clips.findLast((clip) => clip.time < current.time);
    const later = clips.find((clip) => clip.time > current.time);
    current = clips.find((clip) => clip.id === current.id) ?? current;
    update(tools, [earlier, later, current], () =>
      fill(
        tools,
        h(
          "div.choice",
          {},
          button("← Earlier", () => show(earlier.id), { disabled: !earlier }),
          button("Later →", () => show(later.id), { disabled: !later }),
        ),
        button(current.label ? `Label: ${current.label}…` : "Label…", () => actions.label(current), {
          "data-key": "label",
        }),
        h("a.button", { href: address("clip.wav", { point, clip: current.id }), download: true }, "Download"),
      ),
    );
  }

  /** Take the waveforms of the span on show, and open the newest if none is open. */
  function offer(inSpan) {
    clips = inSpan;
    if (current?.time) renderTools();
    else if (!current && clips.length) show(clips.at(-1).id);
  }

  function showNearest(picked) {
    const away = (clip) => Math.abs(clip.time - picked);
    if (clips.length)
      show(clips.reduce((best, clip) => (away(clip) < away(best) ? clip : best)).id, { picked });
    element.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  return { element, show, offer, showNearest };
}

function describe({ clip, baseline, facts }, picked) {
  const away = Math.abs(clip.time - picked);
  const parts = [
    ...facts,
    picked &&
      away > 60_000 &&
      `the nearest saved, ${duration(away)} ${clip.time < picked ? "before" : "after"} the moment you picked`,
    baseline ? `baseline from ${moment(baseline.time)}` : "no healthy waveform to compare it with",
  ];
  return h(
    "p",
    {},
    clip.condition && [badge(clip.condition), " "],
    h("span.soft", {}, parts.filter(Boolean).join(" · ")),
  );
}
