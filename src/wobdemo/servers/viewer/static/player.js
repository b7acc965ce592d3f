// Plays one episode, with the pointer's trail and the next gesture's target.

function describeGesture({ kind, x, y, dx, dy, text, target, modifiers, button }) {
  const name = [...modifiers, ...(button === "left" ? [] : [button]), kind.replace("_", " ")].join(" ");
  const what = kind === "scroll" ? `${dy || dx || "?"} px` : text === null ? `(${x}, ${y})` : `“${text}”`;
  const label = target?.text && kind !== "scroll" ? ` “${target.text.slice(0, 30)}”` : "";
  return `${name} ${what}${target ? ` on <${target.tag}>${label}` : ""}`;
}

class Player {
  static SCALE = 3;
  static TRAIL_MS = 700;
  #episode = null;
  #position = 0;
  #playing = null;

  constructor(onProblem) {
    this.onProblem = onProblem;
    $("scrubber").oninput = () => this.seek(this.#frameAt(Number($("scrubber").value)));
    $("back").onclick = () => this.step(-1);
    $("forward").onclick = () => this.step(1);
    $("play").onclick = () => this.toggle();
  }

  async open(row) {
    this.#stop();
    this.#episode = null;
    const opening = (this.opening = { number: row.number, batches: new Map() });
    $("screen").width += 0;
    $("gestures").replaceChildren();
    $("timeline").replaceChildren();
    const episode = Object.assign(opening, await this.#fetch("/episode", { number: row.number }));
    if (this.opening !== opening || !episode.times) return;
    this.#episode = episode;
    const end = ($("scrubber").max = episode.times.at(-1));
    for (const gesture of episode.gestures) {
      const item = element("li", "", `${(gesture.time / 1000).toFixed(2)} s  ${describeGesture(gesture)}`);
      const tick = Object.assign(element("button", gesture.kind), { title: item.textContent });
      tick.style.left = `${(100 * gesture.time) / (end || 1)}%`;
      item.onclick = tick.onclick = () => this.seek(this.#frameAt(gesture.time));
      $("gestures").append(item);
      $("timeline").append(tick);
    }
    this.seek(0);
  }

  step(by) {
    this.seek(this.#position + by);
  }

  stepGesture(by) {
    if (!this.#episode) return;
    const frames = this.#episode.gestures.map((gesture) => this.#frameAt(gesture.time));
    const next = by > 0 ? frames.find((n) => n > this.#position) : frames.findLast((n) => n < this.#position);
    if (next !== undefined) this.seek(next);
  }

  seek(position) {
    this.#stop();
    this.#show(position);
  }

  toggle() {
    if (this.#playing || !this.#episode) return this.#stop();
    const { times } = this.#episode;
    const began = performance.now() - (this.#position === times.length - 1 ? 0 : times[this.#position]);
    $("play").textContent = "Pause";
    this.#playing = setInterval(() => {
      this.#show(this.#frameAt(performance.now() - began));
      if (this.#position === times.length - 1) this.#stop();
    }, 30);
  }

  #stop() {
    clearInterval(this.#playing);
    this.#playing = null;
    $("play").textContent = "Play";
  }

  #frameAt(time) {
    return Math.max(0, this.#episode?.times.findLastIndex((moment) => moment <= time) ?? 0);
  }

  async #fetch(path, query) {
    try {
      const answer = await (await fetch(address(path, query))).json();
      if (answer.problems.length) this.onProblem(answer.problems[0]);
      return answer;
    } catch {
      this.onProblem("The episode cannot be fetched. Is `wobdemo view` still running?");
      return {};
    }
  }

  async #picture(episode, position) {
    const first = position - (position % episode.frames_a_request);
    if (!episode.batches.has(first)) {
      const load = ({ frames = [] }) => {
        let image;
        return frames.map((src) => (image = src ? Object.assign(new Image(), { src }) : image));
      };
      episode.batches.set(first, this.#fetch("/frames", { number: episode.number, first }).then(load));
    }
    const image = (await episode.batches.get(first))[position - first];
    await image?.decode();
    return image;
  }

  async #show(wanted) {
    const episode = this.#episode;
    if (!episode) return;
    const position = (this.#position = Math.min(Math.max(wanted, 0), episode.times.length - 1));
    const time = episode.times[position];
    const image = await this.#picture(episode, position);
    if (episode !== this.#episode || position !== this.#position) return;

    const next = episode.gestures.findIndex((gesture) => gesture.time >= time);
    const current = next < 0 ? episode.gestures.length - 1 : next;
    [...$("gestures").children].forEach((item, n) => item.classList.toggle("current", n === current));
    $("scrubber").value = time;
    $("clock").textContent = `${(time / 1000).toFixed(2)} s, frame ${position + 1} of ${episode.times.length}`;
    $("screen").width += 0; // Clears it, and its settings.
    const pen = $("screen").getContext("2d");
    pen.scale(Player.SCALE, Player.SCALE);
    pen.imageSmoothingEnabled = false;
    if (image) pen.drawImage(image, 0, 0);
    this.#drawTarget(pen, episode.gestures[current]?.target);
    this.#drawTrail(pen, episode.pointer, time);
  }

  #drawTarget(pen, target) {
    if (!target) return;
    pen.strokeStyle = "#d000d0";
    pen.strokeRect(...target.box);
  }

  #drawTrail(pen, pointer, time) {
    const last = pointer.findLastIndex(([at]) => at <= time);
    if (last < 0) return;
    pen.translate(0.5, 0.5);
    pen.lineCap = "round";
    for (let n = last; n > 0 && time - pointer[n][0] < Player.TRAIL_MS; n--) {
      pen.globalAlpha = 1 - (time - pointer[n][0]) / Player.TRAIL_MS;
      pen.strokeStyle = pointer[n - 1][3] & 7 ? "#e5262b" : "#1967d2";
      pen.beginPath();
      pen.moveTo(pointer[n - 1][1], pointer[n - 1][2]);
      pen.lineTo(pointer[n][1], pointer[n][2]);
      pen.stroke();
    }
    const [, x, y, buttons] = pointer[last];
    Object.assign(pen, { globalAlpha: 1, lineWidth: 0.6, strokeStyle: "#fff", fillStyle: buttons & 7 ? "#e5262b" : "#1967d2" });
    pen.beginPath();
    pen.arc(x, y, 2.5, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
  }
}
