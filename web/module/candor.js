// Runs a Candor model in any web page. candor.d.ts describes how to use it.

/** @import { Answer, ClassifyOptions, LoadOptions, Model, Picture } from "./candor.js" */

/**
 * The worker's messages are in web/worker/src/deployed.rs.
 * @typedef {"Listening" | { Bytes?: Uint8Array, Unsupported?: string, Unreadable?: string, Failed?: string }} Reply
 * @typedef {{ Archive: Uint8Array } | { Files: [string, Uint8Array][] }} Source
 * @typedef {Pick<Model, "classes" | "method" | "promise" | "backend">} About
 */

// Bundlers find a package's other files by this very form.
const PROGRAM = new URL("./candor-worker.js", import.meta.url);
const WASM = new URL("./candor-worker_bg.wasm", import.meta.url);

const MANIFEST = "manifest.json";
const ON_THE_CPU = { Cpu: "Requested" };
const PREFERENCES = { webgpu: "WebGpu", cpu: ON_THE_CPU };
const CLOSED = "the model has been closed";

/** The worker cannot go on. */
class Crash extends Error {}
/** Only the browser might read this picture's format. */
class Unsupported extends Error {}

/** One worker, as calls and replies. It takes one call at a time. */
class Line {
  /** @type {(reply: Reply) => void} */
  #settle = () => {};
  /** @type {Reply | undefined} */
  #failure;
  #worker;
  #isListening;

  constructor() {
    // A worker's own script must be of the page's origin, and this module need not be.
    const script = `import(${JSON.stringify(PROGRAM)})
      .then((program) => program.default({ module_or_path: ${JSON.stringify(WASM)} }))
      .catch((cause) => postMessage({ Failed: "its program could not be loaded: " + cause.message }))`;
    const address = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
    this.#worker = new Worker(address, { type: "module" });
    this.#worker.onmessage = ({ data }) => (data.Failed ? this.end(data.Failed) : this.#settle(data));
    this.#worker.onerror = (event) => this.end(event.message ?? "the page may not start a worker from a blob: address");
    this.#isListening = this.#next().then(() => URL.revokeObjectURL(address));
  }

  /** @returns {Promise<Reply>} */
  #next() {
    return new Promise((resolve) => {
      this.#settle = resolve;
      if (this.#failure) resolve(this.#failure);
    });
  }

  /**
   * @template T
   * @param {object} call
   * @returns {Promise<T>}
   */
  async ask(call) {
    await this.#isListening;
    this.#worker.postMessage({ Module: call });
    const reply = /** @type {Exclude<Reply, string>} */ (await this.#next());
    if (reply.Bytes) return JSON.parse(new TextDecoder().decode(reply.Bytes));
    if (reply.Failed) throw new Crash(reply.Failed);
    throw reply.Unsupported ? new Unsupported(reply.Unsupported) : new Error(reply.Unreadable);
  }

  /** @param {string} cause */
  end(cause) {
    this.#worker.terminate();
    this.#failure ??= { Failed: cause };
    this.#settle(this.#failure);
  }
}

/** @param {Blob | Response} file */
async function bytesOf(file) {
  return new Uint8Array(await file.arrayBuffer());
}

/** @param {URL} address */
async function request(address) {
  if (address.protocol === "file:") {
    throw new Error("a page that was opened as a file cannot fetch; serve its folder, as `python3 -m http.server` does");
  }
  return fetch(address).catch(() => {
    throw new Error(`${address} cannot be reached; check the connection, and that its host allows other origins (CORS)`);
  });
}

/** @param {URL} address */
async function download(address) {
  const response = await request(address);
  if (!response.ok) throw new Error(`the server answered ${response.status} when asked for ${address}`);
  // Many servers for development answer any unknown address with their index.html.
  if (response.headers.get("content-type")?.includes("text/html")) throw new Error(`${address} is a web page; check the model's address`);
  return bytesOf(response);
}

/**
 * Of a folder, it fetches only the files that the method needs.
 * @param {string | URL | Blob} source
 * @param {(manifest: Uint8Array) => Promise<string[]>} needs
 * @returns {Promise<Source>}
 */
async function gather(source, needs) {
  if (source instanceof Blob) return { Archive: await bytesOf(source) };
  let folder = new URL(source, document.baseURI);
  if (/\.zip$/i.test(folder.pathname)) return { Archive: await download(folder) };
  if (!folder.pathname.endsWith(MANIFEST)) {
    const response = await request(folder);
    const contents = await bytesOf(response);
    if (String.fromCharCode(...contents.subarray(0, 2)) === "PK") return { Archive: contents };
    const page = new DOMParser().parseFromString(new TextDecoder().decode(contents), "text/html");
    const run = page.querySelector("meta[name=candor-run]")?.getAttribute("content");
    folder = run ? new URL(run, response.url) : new URL(folder.pathname.replace(/\/?$/, "/"), folder);
  }
  /** @type {(name: string) => Promise<[string, Uint8Array]>} */
  const file = async (name) => [name, await download(new URL(name, folder))];
  const manifest = await file(MANIFEST);
  return { Files: [manifest, ...(await Promise.all((await needs(manifest[1])).map(file)))] };
}

/**
 * The browser's own pixels, at their own size, since a canvas's resizing differs between browsers.
 * @param {Picture} picture
 */
async function pixelsOf(picture) {
  if (picture instanceof HTMLVideoElement && picture.readyState < picture.HAVE_CURRENT_DATA) {
    throw new Error("the video has no frame yet; await its play() first");
  }
  const bitmap = await createImageBitmap(picture);
  const { width, height } = bitmap;
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(width, height).getContext("2d"));
  // The trainer puts a transparent picture over white too.
  context.fillStyle = "#fff";
  context.fillRect(0, 0, width, height);
  context.drawImage(bitmap, 0, 0);
  bitmap.close();
  return { Pixels: { width, height, rgba: new Uint8Array(context.getImageData(0, 0, width, height).data.buffer) } };
}

/**
 * A file is left for the worker to decode, as `candor predict` does. Browsers decode a little differently.
 * @param {Picture} picture
 */
async function contentsOf(picture) {
  if (typeof picture === "string") throw new Error("it takes an image, a video, a canvas or a Blob; fetch an address first");
  if (picture instanceof Blob) return { File: await bytesOf(picture) };
  if (!(picture instanceof HTMLImageElement)) return pixelsOf(picture);
  await picture.decode();
  const response = await fetch(picture.currentSrc, { cache: "force-cache" }).catch(() => undefined);
  const isAPhoto = response?.ok && !response.headers.get("content-type")?.includes("svg");
  return isAPhoto ? { File: await bytesOf(response) } : pixelsOf(picture);
}

/**
 * @param {string} task
 * @returns {(cause: Error) => never}
 */
function failure(task) {
  return (cause) => {
    throw new Error(`Candor cannot ${task}: ${cause.message}`, { cause });
  };
}

/**
 * @param {string | URL | Blob} source
 * @param {LoadOptions} [options]
 * @returns {Promise<Model>}
 */
export async function load(source, { method, acceptEstimate = false, backend } = {}) {
  const choice = { method, acceptEstimate };
  let line = new Line();
  let isClosed = false;
  /** @type {Source} */
  let files;
  /** @type {About} */
  let about;
  /** @type {Promise<unknown>} */
  let turn = Promise.resolve();

  const restartOnCpu = async () => {
    line.end(CLOSED);
    line = new Line();
    about = await line.ask({ Load: [files, choice, ON_THE_CPU] });
  };

  const start = async () => {
    const preference = backend ? PREFERENCES[backend] : "Fastest";
    if (!preference) throw new Error(`backend is "${backend}", but must be "webgpu" or "cpu"`);
    files = await gather(source, (manifest) => line.ask({ Needs: [manifest, choice] }));
    try {
      about = await line.ask({ Load: [files, choice, preference] });
    } catch (cause) {
      if (backend === "cpu") throw cause;
      await restartOnCpu();
    }
  };

  /** @type {(call: object) => Promise<Answer>} */
  const ask = (call) =>
    /** @type {Promise<Answer>} */ (line.ask({ Classify: call })).catch(async (cause) => {
      if (isClosed || !(cause instanceof Crash)) throw cause;
      const wasOnCpu = about.backend === "cpu";
      await restartOnCpu();
      if (wasOnCpu) throw cause;
      return ask(call);
    });

  /** @type {(picture: Picture, options?: ClassifyOptions) => Promise<Answer>} */
  const classify = (picture, { probabilities = false, ...others } = {}) => {
    const [unknown] = Object.keys(others);
    if (unknown) return Promise.reject(new Error(`Candor's classify has no option ${unknown}; its only one is probabilities`));
    const file = picture instanceof File ? picture.name : picture instanceof HTMLImageElement ? picture.src : "";
    // A video's frame is taken now, and not when its turn comes. A file waits, so that many need no more memory.
    const now = picture instanceof Blob ? undefined : contentsOf(picture);
    now?.catch(() => {});
    const answer = turn
      .then(async () => ask({ file, probabilities, picture: await (now ?? contentsOf(picture)) }))
      .catch(async (cause) => {
        if (!(cause instanceof Unsupported)) throw cause;
        return ask({ file, probabilities, picture: await pixelsOf(picture).catch(() => Promise.reject(cause)) });
      });
    turn = answer.catch(() => {});
    return answer.catch(failure(`classify ${file.slice(0, 200) || "the picture"}`));
  };

  const close = () => {
    isClosed = true;
    line.end(CLOSED);
  };

  await start().catch((cause) => {
    close();
    failure(`load ${source instanceof Blob ? "the file" : source}`)(cause);
  });
  return {
    get classes() {
      return about.classes;
    },
    get method() {
      return about.method;
    },
    get promise() {
      return about.promise;
    },
    get backend() {
      return about.backend;
    },
    classify,
    close,
  };
}
