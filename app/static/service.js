// Calls to the public routes. Addresses are relative to the page, which may stand behind a path prefix.
import { askForKey, storedKey } from "./key.js";

/** A refusal, in the service's own words. `errors` are [{row, line, column, message}]. */
export class ServiceError extends Error {
  constructor(message, errors = []) {
    super(message);
    this.errors = errors;
  }
}

/** A list repeats its option, and null leaves it out. */
function queryOf(options) {
  const pairs = Object.entries(options).flatMap(([name, value]) =>
    [value].flat().map((each) => [name, each]),
  );
  return new URLSearchParams(pairs.filter(([, value]) => value !== null && value !== undefined));
}

/** `rows` is one lot or a File. With neither, the request is a GET. */
export async function send(route, options = {}, { rows, signal, accept = "application/json" } = {}) {
  const key = storedKey();
  const isFile = rows instanceof Blob;
  const headers = {
    Accept: accept,
    ...(key && { Authorization: `Bearer ${key}` }),
    // The service tells a file's format from its bytes. A browser guesses from its name.
    ...(rows && { "Content-Type": isFile ? "application/octet-stream" : "application/json" }),
  };
  const request = {
    method: rows ? "POST" : "GET",
    headers,
    body: isFile ? rows : JSON.stringify(rows),
    signal,
  };
  const response = await fetch(`${route}?${queryOf(options)}`, request).catch(() => {
    throw new ServiceError("The service cannot be reached. Check the connection.");
  });
  if (response.status === 401) {
    if (storedKey() === key && !(await askForKey())) throw new ServiceError("This service needs an API key.");
    return send(route, options, { rows, signal, accept });
  }
  if (!response.ok) {
    const problem = await response.json().catch(() => ({})); // a proxy's own refusal is not JSON
    throw new ServiceError(
      problem.detail ?? `The service answered with status ${response.status}.`,
      problem.errors,
    );
  }
  return response;
}

export async function ask(...request) {
  return (await send(...request)).json();
}
