// Chooses the screen from the address: #/ is the plant, #/point/NAME a point, #/live/NAME its live view.

import { showLive } from "page/live.js";
import { showPlant } from "page/plant.js";
import { showPoint } from "page/point.js";
import { discard } from "reports/plot.js";

const SCREENS = new Map([
  ["point", showPoint],
  ["live", showLive],
]);
const main = document.querySelector("main");
let leaving = new AbortController();

function route() {
  leaving.abort();
  leaving = new AbortController();
  const [, screen, name = ""] = location.hash.split("/");
  discard(main);
  (SCREENS.get(screen) ?? showPlant)(main, leaving.signal, decodeURIComponent(name));
}

addEventListener("hashchange", () => {
  route();
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
});
document.getElementById("log-out").hidden = location.protocol !== "https:";
route();
