// Keeps captured thoughts in IndexedDB until the server has them. Each has a key, so sending one twice saves it once.

import { BAD_REQUEST, CONFLICT, TOO_LARGE, post, setting } from "./api.js";

const DATABASE_NAME = "context-memory";
const DATABASE_VERSION = 1;
const STORE_NAME = "outbox";
// A key is this many random numbers of 32 bits.
const KEY_PARTS = 4;
const SEND_TIMEOUT_MS = 30_000;
// After a reply with one of these statuses, sending the thought again would not help.
const REFUSAL_STATUSES = [BAD_REQUEST, CONFLICT, TOO_LARGE];

/** Fires "change" whenever the outbox changes. If a thought was saved, the event's `detail` is the server's reply. */
export const events = new EventTarget();

const databaseOpened = new Promise((resolve, reject) => {
  const request = indexedDB.open(DATABASE_NAME, DATABASE_VERSION);
  request.onupgradeneeded = () => request.result.createObjectStore(STORE_NAME, { keyPath: "key" });
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

let lastDelivery = Promise.resolve();
let isDeliveryQueued = false;

/** Runs one request in a transaction of its own, and returns its result once the transaction is complete. */
async function inTransaction(mode, makeRequest) {
  const database = await databaseOpened;
  const transaction = database.transaction(STORE_NAME, mode, { durability: "strict" });
  const request = makeRequest(transaction.objectStore(STORE_NAME));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

/** Returns the thoughts that the server does not have yet, the oldest first. */
export async function waitingThoughts() {
  const thoughts = await inTransaction("readonly", (store) => store.getAll());
  return thoughts.sort((first, second) => first.at - second.at);
}

export async function add(text) {
  // crypto.randomUUID is missing on plain HTTP to another machine.
  const key = crypto.getRandomValues(new Uint32Array(KEY_PARTS)).join("-");
  await inTransaction("readwrite", (store) => store.put({ key, text, at: Date.now(), workspace: setting.workspace }));
  // Asks the browser not to clear our storage when it runs short of room.
  navigator.storage?.persist?.();
  announceChange();
}

/** Takes a thought out of the outbox. `savedNote` is the server's reply, if the thought was delivered. */
export async function remove(thought, savedNote) {
  await inTransaction("readwrite", (store) => store.delete(thought.key));
  announceChange(savedNote);
}

/** Starts sending the waiting thoughts. Deliveries run one at a time, so that thoughts arrive in their order. */
export function deliver() {
  if (isDeliveryQueued) return;
  isDeliveryQueued = true;
  const delivery = lastDelivery.then(() => {
    isDeliveryQueued = false;
    return sendWaitingThoughts();
  });
  // A delivery that fails must not stop the later ones.
  lastDelivery = delivery.catch(() => {});
}

async function sendWaitingThoughts() {
  for (const thought of await waitingThoughts()) {
    if (thought.refusal) continue;
    try {
      const savedNote = await send(thought);
      await remove(thought, savedNote);
    } catch (error) {
      if (!REFUSAL_STATUSES.includes(error.status)) return;
      await markAsRefused(thought, error.message);
    }
  }
}

function send(thought) {
  const options = {
    headers: { "Idempotency-Key": thought.key },
    signal: AbortSignal.timeout(SEND_TIMEOUT_MS),
    workspace: thought.workspace,
  };
  return post("capture/submit", { text: thought.text, said_at: onLocalClock(thought.at) }, options);
}

/** Writes a time with this device's offset, so that "tomorrow" is counted from the day on which it was said. */
function onLocalClock(milliseconds) {
  const minutesAhead = -new Date(milliseconds).getTimezoneOffset();
  const clock = new Date(milliseconds + minutesAhead * 60_000).toISOString().slice(0, "2027-01-05T14:00".length);
  const offset = [Math.floor(Math.abs(minutesAhead) / 60), Math.abs(minutesAhead) % 60];
  return `${clock}${minutesAhead < 0 ? "-" : "+"}${offset.map((part) => String(part).padStart(2, "0")).join(":")}`;
}

/** Stops sending a thought. It stays in the outbox until its writer has seen the reason. */
async function markAsRefused(thought, reason) {
  await inTransaction("readwrite", (store) => store.put({ ...thought, refusal: reason }));
  announceChange();
}

function announceChange(savedNote) {
  events.dispatchEvent(new CustomEvent("change", { detail: savedNote }));
}
