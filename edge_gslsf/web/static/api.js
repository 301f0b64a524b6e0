// Talking to the server.

const PATIENCE = 8_000;
const LONG_PATIENCE = 300_000; // the first analysis on a gateway may compile its kernels

/** The server answered, and said no. */
export class Refusal extends Error {}

export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  return `/api/${path}?${new URLSearchParams(given)}`;
}

async function request(url, options, patience) {
  const answer = await fetch(url, { ...options, signal: AbortSignal.timeout(patience) }).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (answer.status === 401) location.reload();
  if (!answer.ok) throw new (answer.status < 500 ? Refusal : Error)(await answer.text());
  return answer.json();
}

export const get = (path, query) => request(address(path, query), {}, PATIENCE);
export const analyse = (path, query) => request(address(path, query), {}, LONG_PATIENCE);
export const post = (path, query, body) =>
  request(address(path, query), { method: "POST", body }, LONG_PATIENCE);

/** Wraps a request so that an answer which a later request has overtaken resolves to null. */
export function latestOnly(ask) {
  let newest = 0;
  return async (...parameters) => {
    const own = ++newest;
    const answer = await ask(...parameters);
    return own === newest ? answer : null;
  };
}
