// Chooses the screen from the address: #/ is the plant, #/point/NAME a point, #/live/NAME its live view.

import { showPlant } from "page/plant.js";
import { discard } from "reports/plot.js";

const SCREENS = {
  point: async () => (await import("page/point.js")).showPoint,
  live: async () => (await import("page/live.js")).showLive,
};
const main = document.querySelector("main");
let leaving = new AbortController();

async function route() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const [, screen, name = ""] = location.hash.split("/");
  const show = Object.hasOwn(SCREENS, screen) ? await SCREENS[screen]() : showPlant;
  if (signal.aborted) return;
  discard(main);
  show(main, signal, decodeURIComponent(name));
}

addEventListener("hashchange", async () => {
  await route();
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
});
document.getElementById("log-out").hidden = location.protocol !== "https:";
route();
