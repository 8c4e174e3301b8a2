// The service worker. It caches the page's own files, so that /capture opens offline. It never caches data.
// The server puts `const FILES = [...]`, the paths of those files, before this text.

const CACHE_NAME = "context-memory";
// Every page is this one document.
const INDEX_PATH = "/static/index.html";
const NETWORK_TIMEOUT_MS = 3000;
const FIRST_SERVER_ERROR_STATUS = 500;

self.addEventListener("install", (event) => event.waitUntil(install()));

self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

self.addEventListener("fetch", (event) => {
  const { pathname } = new URL(event.request.url);
  const isPage = event.request.mode === "navigate" && !pathname.startsWith("/api/");
  if (isPage) {
    event.respondWith(fromNetworkOrCache(event.request, INDEX_PATH));
  } else if (FILES.includes(pathname)) {
    event.respondWith(fromNetworkOrCache(event.request, pathname));
  }
});

async function install() {
  const cache = await caches.open(CACHE_NAME);
  await cache.addAll(FILES);
  await self.skipWaiting();
}

/** Returns the server's response. If the server is unreachable, slow or failing, it returns the cached file. */
async function fromNetworkOrCache(request, cachedPath) {
  const cache = await caches.open(CACHE_NAME);
  const timeout = new Promise((resolve) => setTimeout(resolve, NETWORK_TIMEOUT_MS));
  const fetching = fetch(request).catch(() => null);
  const response = await Promise.race([fetching, timeout]);
  if (!response || response.status >= FIRST_SERVER_ERROR_STATUS) {
    const cachedResponse = await cache.match(cachedPath);
    return cachedResponse ?? Response.error();
  }
  if (response.ok && response.url.includes("/static/")) {
    await cache.put(cachedPath, response.clone());
  }
  return response;
}
