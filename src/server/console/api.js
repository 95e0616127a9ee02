// Calls to the server.

export const ETERNITY = "-146136543-09-08T08:23:32.096Z/146140482-04-24T15:36:27.903Z";

/** Keeps every digit of a 64-bit number, where the browser can. */
function exactNumber(key, value, context) {
  const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? "");
  return isRounded ? JSON.rawJSON(context.source) : value;
}

export const parseExactly = (text) => JSON.parse(text, exactNumber);

/** A path, with each value in it escaped. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** A GET, or a POST if there is a body. Throws the server's own message. */
export async function send(where, body, signal) {
  const request = body === undefined ? {} : { method: "POST", headers: { "Content-Type": "application/json" }, body };
  const reply = await fetch(location.origin + location.pathname + where, { ...request, signal });
  if (reply.ok) return reply;
  const failure = await reply.json().catch(() => ({}));
  throw new Error(failure.errorMessage ?? failure.error ?? `The server answered ${reply.status}.`);
}

export const text = async (where, body) => (await send(where, body)).text();
export const json = async (where, body) => JSON.parse(await text(where, body));
