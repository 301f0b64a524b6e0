// The trends of a point, over a span that the user chooses. Zooming in fetches finer values.

import { Refusal, address, get, latestOnly } from "page/api.js";
import { choice, h } from "reports/dom.js";
import { DAY, HOUR } from "reports/format.js";
import { trendChart } from "reports/trend.js";

const SPANS = { Hour: HOUR, Day: DAY, Week: 7 * DAY, Month: 31 * DAY, Year: 366 * DAY };
const REFRESHES_A_SPAN = 360;
const NONE_YET = "No trend yet. The first values come soon after the first verdict.";
const NONE_IN_SPAN = "Nothing was recorded in this span. Choose a longer one.";
const MARGIN = 0.015; // so that the newest value is not cut by the edge
const MOST_MARKED = 250; // the marks of more waveforms would run together

/** `onspan(span, clips)` hears of the stretch of time on show, and of the waveforms in it. */
export function historySection(name, { onpick, onspan }) {
  let point = null;
  let chosen = null;
  let zoomed = null;
  let loaded = { at: -Infinity };
  const fetchTrend = latestOnly((span) => get("trend", { point: name, ...span }));
  const [chartElement, spans] = [h("div"), h("span")];
  const download = h("a.button", { download: true, "aria-label": "Download the trend as CSV" }, "CSV");
  const empty = h("p.empty.soft", { hidden: true });
  const hint =
    "Pick a moment to see its waveform. ▲\u00a0alert, ▽\u00a0cleared, ★\u00a0relearn or new model, □\u00a0note. Each tick is a saved waveform.";
  const chart = trendChart(chartElement, {
    hint,
    tools: [spans, download],
    onpick,
    onzoom: (range) => {
      zoomed = range;
      reload();
    },
  });
  const element = h("section.history", {}, chartElement, empty);

  async function load() {
    const whole = [point.end - SPANS[chosen], point.end + MARGIN * SPANS[chosen]];
    const [start, end] = (zoomed ?? whole).map(Math.round);
    const answer = await fetchTrend({ start, end }).catch(refused);
    if (!answer || !element.isConnected) return;
    loaded = { at: performance.now(), entries: point.log.length, newest: point.newest_clip };
    download.href = address("trend.csv", { point: name, start, end });
    showInstead(answer.trend.x.length || zoomed ? "" : point.first ? NONE_IN_SPAN : NONE_YET);
    const marks = (answer.clips.length > MOST_MARKED ? [] : answer.clips).map(({ time }) => ({
      time,
      kind: "waveform",
      text: "Saved waveform",
    }));
    if (empty.hidden)
      await chart.show(
        { ...answer.trend, extent: whole },
        [...point.log, ...marks].filter(({ time }) => time >= start && time <= end),
      );
    onspan({ start, end }, answer.clips);
  }

  function showInstead(text) {
    empty.textContent = text;
    empty.hidden = !text;
    element.classList.toggle("blank", Boolean(text));
  }

  function refused(error) {
    if (!(error instanceof Refusal)) throw error;
    showInstead(error.message);
  }

  // A failure here is reported by the screen's next refresh, which this makes due.
  const reload = () => load().catch(() => (loaded = { at: -Infinity }));

  function choose(span) {
    chosen = span;
    zoomed = null;
    chart.reset();
    reload();
  }

  async function refresh(latest) {
    point = latest;
    if (!chosen) {
      const age = point.end - (point.first ?? point.end);
      chosen = Object.keys(SPANS).find((span) => SPANS[span] >= age) ?? "Year";
      spans.append(choice("Span", Object.keys(SPANS), chosen, choose));
    }
    const changed =
      loaded.entries !== point.log.length || loaded.newest !== point.newest_clip || !empty.hidden;
    if (changed || (!zoomed && performance.now() - loaded.at > SPANS[chosen] / REFRESHES_A_SPAN))
      await load();
  }

  return { element, refresh };
}
