// What the runtime calls. Each call that changes the page returns the episode's state.

(() => {
  const IMAGE_PATIENCE_MS = 5000;
  const preloaded = [];
  let pointer = null;
  let hovered = null;
  let ending = null;
  let finalDom = null;

  const underPointer = () => pointer && document.elementFromPoint(...pointer);
  let hoverChanges = 0;
  const noteHover = (event) => event.isTrusted && (hoverChanges++, (hovered = event.target));
  addEventListener("pointerover", noteHover, true);

  // A late image would shift the layout at a different moment in each run.
  function imagesLoaded(images) {
    const loads = [...images].filter((image) => !image.complete && image.loading !== "lazy");
    const done = (image) =>
      new Promise((resolve) => {
        image.addEventListener("load", resolve);
        image.addEventListener("error", resolve);
        realSetTimeout(resolve, IMAGE_PATIENCE_MS);
      });
    return loads.length ? Promise.all(loads.map(done)) : null;
  }

  // Keeps the first result: the page forgets it as soon as it starts another episode.
  function watchForEnd() {
    const endEpisode = core.endEpisode;
    core.endEpisode = function (...args) {
      try {
        return endEpisode.apply(this, args);
      } finally {
        const finite = (value) => (Number.isFinite(value) ? value : null);
        if (WOB_DONE_GLOBAL) {
          ending ??= {
            reward: finite(WOB_REWARD_GLOBAL),
            raw: finite(WOB_RAW_REWARD_GLOBAL),
            timedOut: args[2] === "timed out",
          };
        }
      }
    };
  }

  async function finishInstant() {
    await clock.runDueTimers();
    await imagesLoaded(document.images);
    clock.syncAnimations();
    scrolling.announce();
    await clock.runDueTimers();
  }

  function state(hoverStale) {
    if (ending) finalDom ??= readDom(); // Later frames may still change hover.
    const overScrollbar = Boolean(pointer && scrolling.barAt(...pointer));
    // Now and then the runtime looks in anyway, in case the page does something by itself.
    const quietUntil = Math.min(clock.nextInstant(), clock.now() + 500);
    return { time: clock.now(), quietUntil, ending, hoverStale, hoverChanges, overScrollbar };
  }

  async function settle() {
    // A list scrolls to its chosen option in a task of its own, just after the input.
    if (document.activeElement instanceof HTMLSelectElement) await new Promise(realSetTimeout);
    await finishInstant();
    return state(underPointer() !== hovered);
  }

  // MiniWoB's DOM leaves out what a list shows, and how far things are scrolled.
  function enrich(node) {
    const element = core.previousDOMInfo[node.ref];
    if (element instanceof HTMLSelectElement) {
      node.value = [...element.selectedOptions].map((option) => option.text).join(", ");
      node.options = [...element.options].map((option) => option.text);
    }
    if (element?.placeholder) node.placeholder = element.placeholder;
    if (element?.scrollTop) node.scrollTop = element.scrollTop;
    if (element?.scrollLeft) node.scrollLeft = element.scrollLeft;
    if (typeof node.classes === "object") node.classes = node.classes.baseVal ?? "";
    node.children.forEach(enrich);
    return node;
  }

  // Marks the innermost listed element at a point, as Stanford's recorder did.
  function markTarget(tree, aim) {
    const nodes = new Map(Object.values(core.flattenDOMInfo(tree)).map((node) => [core.previousDOMInfo[node.ref], node]));
    let element = document.elementFromPoint(...aim);
    while (element && element.id !== "query" && !nodes.has(element)) element = element.parentElement;
    if (element && nodes.has(element)) nodes.get(element).recordingTarget = true;
  }

  function readDom(aim) {
    try {
      const tree = enrich(core.getDOMInfo());
      if (aim) markTarget(tree, aim);
      return JSON.stringify(tree);
    } catch {
      return "null"; // MiniWoB's reader gives up on some runs of text.
    }
  }

  const api = {
    async begin(seed, dataMode, timeLimit, styleImages, measure) {
      preloaded.push(...styleImages.map((src) => Object.assign(new Image(), { src })));
      await clock.runDueTimers();
      if (!core.cover_div) core.startEpisode();
      core.countdownTimer = () => {}; // Its display is hidden.
      if (timeLimit) core.EPISODE_MAX_TIME = timeLimit;
      watchForEnd();
      Math.seedrandom(seed);
      core.setDataMode(dataMode);
      core.startEpisodeReal();
      await Promise.all([imagesLoaded(preloaded), document.fonts.status === "loading" && document.fonts.ready]);
      await finishInstant();
      const said = core.getUtterance();
      return [String(said?.utterance ?? said), Math.round(core.EPISODE_MAX_TIME), measure && size.ofContent()];
    },

    // Stops early at the end, or when something else has come under the pointer.
    async advance(time) {
      while (!ending && clock.step(time)) {
        await finishInstant();
        if (underPointer() !== hovered) return state(true);
      }
      return state(false);
    },

    pointAt(x, y) {
      pointer = [x, y];
      return settle();
    },

    // Follows a move sent only to update hover. If that changed nothing, as in a drag that holds
    // the pointer captive, another would not either.
    async rehovered(changesBefore) {
      if (hoverChanges === changesBefore) hovered = underPointer();
      return settle();
    },

    measureFonts() {
      const context = new OffscreenCanvas(1, 1).getContext("2d");
      const widths = ["Arial", "Courier New", "Times New Roman", "Helvetica", "Verdana"].map((name) => {
        context.font = `13px "${name}"`;
        return context.measureText("Quick brown fox, 1960: é ♥ 确定").width.toFixed(2);
      });
      return widths.join(" ");
    },

    settle,
    pageSize: size.ofPage,
    pressScrollbar: (x, y) => (scrolling.press(x, y), settle()),
    dragScrollbar: (x, y) => (scrolling.drag(x, y), api.pointAt(x, y)),
    wheel: (right, down) => (scrolling.wheel(...pointer, right, down), settle()),
    dom: (aim, time) => [finalDom ?? readDom(aim), clock.skipTo(time)],
  };
  Object.defineProperty(window, "wobdemo", { value: api });
})();
