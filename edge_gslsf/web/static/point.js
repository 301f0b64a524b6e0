// One point: its condition now, its trends, the waveform of any moment, the waterfall and the log.

import { actionsOn } from "page/actions.js";
import { address, get } from "page/api.js";
import { clipSection } from "page/clip.js";
import { CONDITIONS, badge, fact, heading, meter, notices, speed, unreachable } from "page/condition.js";
import { historySection } from "page/history.js";
import { logSection } from "page/log.js";
import { poll, update } from "page/poll.js";
import { waterfallSection } from "page/waterfalls.js";
import { button, fill, h } from "reports/dom.js";
import { duration, moment } from "reports/format.js";

const INTERVAL = 3_000;

export function showPoint(main, signal, name) {
  let point = null;
  const actions = actionsOn(name, () => refreshNow());
  const [top, messages, status, tools] = [h("div.heading"), h("div"), h("div"), h("div.tools.actions")];
  const clip = clipSection(name, actions);
  const waterfall = waterfallSection(name);
  const log = logSection(name, actions, (id) => clip.show(id, { reveal: true }));
  const history = historySection(name, {
    onpick: (time) => clip.showNearest(time),
    onspan: (span, clips) => {
      clip.offer(clips);
      waterfall.offer(span, clips);
    },
  });
  const body = h(
    "div",
    { hidden: true },
    h("section", {}, status, tools),
    history.element,
    clip.element,
    waterfall.element,
    log.element,
  );
  fill(main, top, messages, body);
  document.title = `${name} · edge-gslsf`;

  function render() {
    body.hidden = false;
    update(top, [point.asset, point.description], () => fill(top, heading(point, "point")));
    update(messages, [point.notices, point.offers], () =>
      fill(
        messages,
        notices(point.notices),
        point.offers.map((offer) => offered(offer, actions)),
      ),
    );
    fill(status, condition(point));
    update(tools, [point.can_undo, point.has_labels], () => fill(tools, buttons(point, actions)));
    log.show(point.log);
  }

  async function refresh() {
    point = await get("point", { point: name });
    if (signal.aborted) return;
    render();
    await history.refresh(point);
  }

  function onlost() {
    point &&= unreachable(point);
    if (point) render();
  }

  const refreshNow = poll(refresh, onlost, INTERVAL, signal);
}

function condition(point) {
  const { learning, learnt, since, outlook, health } = point;
  return h(
    "div",
    { class: `status ${point.condition}` },
    h("div.verdict", {}, badge(point.condition), h("h2", {}, point.headline)),
    h("p.soft", {}, point.reason, " ", point.detail.replace(point.reason ?? "", "")),
    (outlook || point.advice) &&
      h(
        "div.note",
        {},
        point.advice && h("div", {}, h("b", {}, "What to do: "), point.advice),
        outlook && h("div", {}, h("b", {}, "How fast: "), outlook),
      ),
    learnt !== null &&
      h("p.note.learning", {}, meter(learnt, `${Math.floor(100 * learnt)}% learnt`), " ", learning),
    h(
      "dl.facts",
      {},
      health !== null && fact("Health", `${health} of 100`, meter(health / 100, CONDITIONS[point.condition])),
      since &&
        (point.condition === "offline"
          ? lasted("Silent for", since, point.now)
          : lasted("Alarm for", since, point.end)),
      point.condition !== "offline" &&
        fact("Speed", speed(point), point.rpm === null ? "not known" : point.rpm_source),
      point.values.map((value) => fact(...value)),
    ),
  );
}

function lasted(name, since, until) {
  return fact(name, duration(until - since), `since ${moment(since)}`);
}

function offered(offer, actions) {
  const accept = button("Accept as healthy…", () => actions.accept(offer), { "data-key": offer.id });
  return h("p.note.offer", {}, h("span", {}, h("b", {}, "A new condition. "), offer.description), accept);
}

function buttons(point, actions) {
  return [
    button("Add a note…", actions.note),
    button("Relearn…", actions.relearn),
    point.can_undo && button("Undo last change…", actions.undo),
    button("Upload a model…", actions.upload),
    point.has_labels &&
      h(
        "a.button",
        { href: address("labelled.zip", { point: point.name }), download: true },
        "Download labelled waveforms",
      ),
  ];
}
