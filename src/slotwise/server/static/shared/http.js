// Calls to the server that served this module.

export const SERVER = new URL("../..", import.meta.url);
const PATIENCE_SECONDS = 20;

// `status` is 0 if no answer came. Unless it is a refusal, the server may have done what was asked.
export class CallError extends Error {
  constructor(status, detail) {
    super(detail ?? (status ? `The server answered ${status}.` : "The server could not be reached. Check that it is running, and try again."));
    this.status = status;
    this.isRefusal = status >= 400 && status < 500 && detail != null;
  }
}

// It gives the answer `as` "json", "text" or a "blob". The time limit covers the body too.
export async function call(method, path, { body, headers, as = "json", seconds = PATIENCE_SECONDS } = {}) {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), 1000 * seconds);
  const request = { method, headers: { ...(body && { "Content-Type": "application/json" }), ...headers }, body: JSON.stringify(body) };
  let response;
  try {
    response = await fetch(new URL(path, SERVER), { ...request, signal: abort.signal });
    if (response.ok) return response.status === 204 ? null : await response[as]();
    throw new CallError(response.status, (await response.json()).detail);
  } catch (error) {
    throw error instanceof CallError ? error : new CallError(response?.ok === false ? response.status : 0);
  } finally {
    clearTimeout(timer);
  }
}
