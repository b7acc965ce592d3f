// The page's clock. It stands still until we advance it, so a replay sees the times that the
// recording saw. These scripts are joined in one scope, and run before the page's own.

const query = new URLSearchParams(location.search);
const realSetTimeout = window.setTimeout.bind(window);
const realAnimationFrame = window.requestAnimationFrame.bind(window);

const clock = (() => {
  const FRAME_MS = 16;
  const epoch = Number(query.get("epoch"));
  const timers = new Map();
  const animationStarts = new WeakMap();
  let now = 0;
  let lastId = 0;
  let nesting = 0;

  function schedule(id, timer, delay) {
    // As in HTML, deeply nested timers wait 4 ms; else a loop of them would never let time pass.
    timer.nesting = nesting + 1;
    timer.due = now + Math.max(delay | 0, nesting > 5 ? 4 : 0);
    timers.delete(id);
    timers.set(id, timer);
    return id;
  }

  function add(callback, delay, args, repeats) {
    const run = typeof callback === "function" ? callback : () => (0, eval)(String(callback));
    return schedule(++lastId, { run, args, delay, repeats }, delay);
  }

  window.setTimeout = (callback, delay, ...args) => add(callback, delay, args, false);
  window.setInterval = (callback, delay, ...args) => add(callback, delay, args, true);
  window.requestAnimationFrame = window.webkitRequestAnimationFrame = (callback) => {
    const due = now + FRAME_MS - (now % FRAME_MS);
    timers.set(++lastId, { run: callback, args: [due], due, nesting: 0 });
    return lastId;
  };
  window.requestIdleCallback = (callback) =>
    add(callback, 1, [{ didTimeout: false, timeRemaining: () => 0 }], false);
  for (const name of ["clearTimeout", "clearInterval", "cancelAnimationFrame", "cancelIdleCallback"]) {
    window[name] = (id) => void timers.delete(Number(id));
  }

  const RealDate = Date;
  RealDate.now = () => epoch + now;
  window.Date = new Proxy(RealDate, {
    apply: () => new RealDate(epoch + now).toString(),
    construct: (_, args, target) =>
      Reflect.construct(RealDate, args.length ? args : [epoch + now], target),
  });
  performance.now = () => now;
  Object.defineProperty(Event.prototype, "timeStamp", { get: () => now });

  function earliest() {
    let first = null;
    for (const entry of timers) if (!first || entry[1].due < first[1].due) first = entry;
    return first;
  }

  async function runDueTimers() {
    for (let next; (next = earliest()) && next[1].due <= now; ) {
      const [id, timer] = next;
      nesting = timer.nesting;
      if (timer.repeats) schedule(id, timer, Math.max(timer.delay | 0, 1));
      else timers.delete(id);
      try {
        timer.run.apply(window, timer.args);
      } catch (error) {
        reportError(error);
      }
      nesting = 0;
      await null; // Lets the timer's promises and mutation observers run before the next timer.
    }
  }

  // CSS animations and transitions follow real frames unless they are held and moved by hand.
  let animating = false;
  function syncAnimations() {
    animating = false;
    for (const animation of document.getAnimations()) {
      if (!animationStarts.has(animation)) {
        animationStarts.set(animation, now);
        animation.pause();
      }
      const elapsed = now - animationStarts.get(animation);
      if (elapsed >= animation.effect.getComputedTiming().endTime) {
        animation.finish();
      } else {
        animation.currentTime = elapsed;
        animating = true;
      }
    }
  }

  function nextInstant() {
    const nextFrame = animating ? now + FRAME_MS - (now % FRAME_MS) : Infinity;
    return Math.min(earliest()?.[1].due ?? Infinity, nextFrame);
  }

  return {
    runDueTimers,
    syncAnimations,
    now: () => now,
    nextInstant,
    // Moves to `time` if nothing happens by then, and tells whether it did.
    skipTo(time) {
      const quiet = time < nextInstant();
      if (quiet) now = time;
      return quiet;
    },
    // Moves to the next instant at which anything happens, if that comes by `limit`.
    step(limit) {
      const next = nextInstant();
      now = Math.min(next, limit);
      return next <= limit;
    },
  };
})();

// MiniWoB seeds Math.random as an episode starts. This covers what a page draws while it loads.
Math.random = (() => {
  let state = Number(query.get("seed")) % 2147483646 + 1;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
})();
