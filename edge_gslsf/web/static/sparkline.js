// A point's recent health as a word-sized line. Hundreds are shown at once, so each is a bare SVG path.

const SVG = "http://www.w3.org/2000/svg";

export function sparkline(healths) {
  const known = healths.filter((health) => health !== null);
  if (known.length < 2) return null;
  const moves = healths.map((health, index) =>
    health === null
      ? ""
      : `${healths[index - 1] == null ? "M" : "L"}${(100 * index) / Math.max(healths.length - 1, 1)} ${100 - health}h0`,
  );
  const picture = document.createElementNS(SVG, "svg");
  const attributes = {
    viewBox: "0 0 100 100",
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": `Health went from ${known[0]} to ${known.at(-1)}`,
  };
  for (const [name, value] of Object.entries(attributes)) picture.setAttribute(name, value);
  picture.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", moves.join(""));
  return picture;
}
