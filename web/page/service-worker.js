// Keeps one whole deployment for offline use. Every file but the page itself is in a folder that is
// named after its contents, so a kept file is never stale, and old and new ones cannot mix.

/**
 * @typedef {object} Deployment
 * @property {string} version
 * @property {Record<string, string>} files Each file's address and its integrity hash.
 * @property {string} onDemand Files whose addresses start so are kept only once the page asks for them.
 */

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

/** Filled in when the site is put together. */
const deployment = /** @type {Deployment} */ (JSON.parse("DEPLOYMENT"));

const PAGE = worker.registration.scope;
// Several sites can share one host, and so one set of caches.
const PREFIX = `candor ${PAGE} `;
const CACHE = PREFIX + deployment.version;
const PATIENCE_MS = 3000;

/**
 * Fails unless every file arrives intact, and the deployment before then stays.
 * @returns {Promise<void>}
 */
async function keep() {
  const page = await fetch(PAGE, { cache: "no-cache" });
  if (!(await page.clone().text()).includes(deployment.version)) {
    throw new Error("the page is of another deployment");
  }
  const cache = await caches.open(CACHE);
  const files = Object.entries(deployment.files).map(async ([url, integrity]) => {
    const kept = await caches.match(url);
    if (!kept && url.startsWith(deployment.onDemand)) return;
    await cache.put(url, kept ?? (await fetch(url, { integrity, cache: "no-cache" })));
  });
  await Promise.all(files);
  await cache.put(PAGE, page);
  await worker.skipWaiting();
}

/** @returns {Promise<void>} */
async function takeOver() {
  const old = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(old.map((name) => caches.delete(name)));
  await worker.clients.claim();
}

/**
 * The server's page, so that a new deployment shows at once; or the kept one, if the server is away or slow.
 * @param {Request} request
 * @returns {Promise<Response>}
 */
async function newestPage(request) {
  const fresh = fetch(request, { cache: "no-cache" });
  const kept = await caches.match(PAGE, { cacheName: CACHE });
  if (!kept) return fresh;
  /** @type {Promise<Response>} */
  const late = new Promise((resolve) => setTimeout(() => resolve(kept), PATIENCE_MS));
  const answer = fresh.then((response) => (response.status < 500 ? response : kept));
  return Promise.race([answer.catch(() => kept), late]);
}

/**
 * Passes a file on as it arrives, and keeps it if it is intact.
 * @param {FetchEvent} event
 * @param {string} path
 * @returns {Promise<Response>}
 */
async function fetchAndKeep(event, path) {
  const response = await fetch(event.request);
  /** @param {Response} copy */
  const keepIfIntact = async (copy) => {
    const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", await copy.clone().arrayBuffer()));
    const isIntact = `sha256-${btoa(String.fromCharCode(...digest))}` === deployment.files[path];
    if (isIntact) await (await caches.open(CACHE)).put(path, copy);
  };
  event.waitUntil(keepIfIntact(response.clone()));
  return response;
}

worker.addEventListener("install", (event) => event.waitUntil(keep()));
worker.addEventListener("activate", (event) => event.waitUntil(takeOver()));
worker.addEventListener("fetch", (event) => {
  const { request } = event;
  const path = request.url.split(/[?#]/)[0].slice(PAGE.length);
  if (request.mode === "navigate" && ["", "index.html"].includes(path)) {
    event.respondWith(newestPage(request));
  } else if (Object.hasOwn(deployment.files, path)) {
    const kept = caches.match(PAGE + path, { cacheName: CACHE, ignoreVary: true });
    event.respondWith(kept.then((response) => response ?? fetchAndKeep(event, path)));
  }
});
