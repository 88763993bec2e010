// Calls to the server, with the token that this tab was given.

export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const useToken = (token) => sessionStorage.setItem("token", token.trim());

async function request(method, path, body, headers = {}) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(path, {
    method,
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }), ...headers },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Refusal(0, "The server could not be reached. Check that it is running, and try again.");
  });
  if (response.ok) return response;
  if (response.status === 401) sessionStorage.removeItem("token");
  const { detail } = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  throw new Refusal(response.status, detail);
}

export async function call(...given) {
  const response = await request(...given);
  return response.status === 204 ? null : response.json();
}

export async function download(path) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await request("GET", path)).blob());
  link.download = path.split("/").pop();
  link.click();
  URL.revokeObjectURL(link.href);
}
