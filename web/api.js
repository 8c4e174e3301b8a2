// Calls the server, for the workspace that this tab shows.

// The status of a request that our server did not answer.
const NO_STATUS = 0;
export const BAD_REQUEST = 400;
export const UNAUTHORIZED = 401;
export const NOT_FOUND = 404;
export const CONFLICT = 409;
export const TOO_LARGE = 413;

/** A request that failed, with its HTTP status. */
export class RequestError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

const storedSetting = JSON.parse(localStorage.getItem("setting") ?? "{}");

/** The last reply of /api/setting. It is stored, so that a thought written offline knows its workspace. */
export const setting = { workspaces: [], types: [], roles: [], ...storedSetting };

export async function loadSetting() {
  const workspace = sessionStorage.getItem("workspace") ?? "";
  const reply = await get("setting", { workspace });
  Object.assign(setting, reply);
  localStorage.setItem("setting", JSON.stringify(setting));
}

/** Returns the address of a route. Parameters that are empty are left out. */
export function apiUrl(path, query = {}) {
  const parameters = Object.entries({ workspace: setting.workspace, ...query });
  const nonEmpty = parameters.filter(([, value]) => value);
  return `/api/${path}?${new URLSearchParams(nonEmpty)}`;
}

export function get(path, query) {
  return send(apiUrl(path, query));
}

/** Sends `body` as JSON, or as it is if it is a recording. */
export function post(path, body, { headers, workspace = setting.workspace, signal } = {}) {
  const isAudio = body instanceof Blob;
  const contentType = isAudio ? body.type : "application/json";
  return send(apiUrl(path, { workspace }), {
    method: "POST",
    body: isAudio ? body : JSON.stringify(body),
    headers: { "Content-Type": contentType, ...headers },
    signal,
  });
}

/** Returns the parsed reply, or throws a RequestError. */
async function send(url, options) {
  let response;
  try {
    response = await fetch(url, options);
  } catch {
    throw new RequestError(NO_STATUS, "The server cannot be reached.");
  }
  const reply = await response.json().catch(() => null);
  if (!reply) {
    // A proxy or a hotel's network can answer in our place.
    throw new RequestError(NO_STATUS, `The reply, with status ${response.status}, is not the memory's.`);
  }
  if (!response.ok) {
    throw new RequestError(response.status, reply.error?.message ?? response.statusText);
  }
  return reply;
}
