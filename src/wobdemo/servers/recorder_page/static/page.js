// Shows the task and the session's state, and says which frames were really shown.

const $ = (id) => document.getElementById(id);
const canvas = $("task");
const context = canvas.getContext("2d", { alpha: false });
const picture = context.createImageData(canvas.width, canvas.height);
picture.data.fill(255);

const socket = new WebSocket(`ws://${location.host}/socket${location.search}`);
socket.binaryType = "arraybuffer";
const send = (message) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));

let state = { phase: "connecting", done: 0, notice: "" };
let latestFrame = null;
const isRunning = () => state.phase === "running";
const canStart = () => state.phase === "waiting" || state.phase === "paused";

// Each task pixel covers a whole number of device pixels, so it stays crisp at any zoom.
function fit() {
  const room = Math.min((innerHeight - 56) / canvas.height, Math.max(innerWidth - 400, 320) / canvas.width);
  const scale = Math.max(1, Math.floor(Math.min(room, 5) * devicePixelRatio)) / devicePixelRatio;
  canvas.style.width = `${canvas.width * scale}px`;
  canvas.style.height = `${canvas.height * scale}px`;
}

// A message holds a frame's number, the box that has changed, and its pixels.
function draw(data) {
  const head = new DataView(data);
  const [left, top, width, height] = [4, 6, 8, 10].map((offset) => head.getUint16(offset));
  const rgb = new Uint8Array(data, 12);
  for (let row = 0, from = 0; row < height; row++) {
    for (let column = 0, to = 4 * ((top + row) * canvas.width + left); column < width; column++, to++) {
      picture.data[to++] = rgb[from++];
      picture.data[to++] = rgb[from++];
      picture.data[to++] = rgb[from++];
    }
  }
  context.putImageData(picture, 0, 0);
  $("cover").hidden = true;
  $("keys").focus({ preventScroll: true });
  if (latestFrame === null) requestAnimationFrame(confirmShown);
  latestFrame = head.getUint32(0);
}

// Only the frame that is on the canvas as the browser paints gets to be seen.
function confirmShown() {
  send({ type: "drawn", serial: latestFrame, shown: isRunning() });
  latestFrame = null;
}

function show() {
  const { phase, last, time_limit_ms: limit } = state;
  const reward = last ? (last.reward === null ? "unknown" : last.reward.toFixed(2)) : "–";
  const verdict = last ? `${reward} ${last.reward === null ? "" : last.outcome}` : reward;
  const active = !["finished", "lost", "connecting"].includes(phase);
  document.body.dataset.phase = phase;

  if (!isRunning()) {
    context.clearRect(0, 0, canvas.width, canvas.height);
    $("cover").hidden = false;
    const headlines = { waiting: "Ready", paused: "Paused", finished: "Finished", lost: "Disconnected" };
    $("headline").textContent = headlines[phase] ?? (last && !state.notice ? verdict : "…");
    $("headline").className = phase === "between" && last ? last.outcome : "";
  }
  $("notice").textContent = state.notice;
  $("start").hidden = $("hint").hidden = !canStart();
  $("start").textContent = phase === "paused" ? "Continue" : "Start";
  $("task-name").textContent = state.task || "wobdemo";
  $("instruction").textContent = isRunning() ? state.instruction : "";

  const left = limit && (isRunning() || phase === "paused") ? Math.max(0, limit - state.time_ms) : null;
  $("seconds").textContent = left === null ? "–" : `${(left / 1000).toFixed(1)} s`;
  $("time-left").style.width = left === null ? "0" : `${(100 * left) / limit}%`;
  $("time-left").className = left < limit / 4 ? "low" : "";
  $("reward").textContent = verdict;
  $("reward").className = last ? `${last.outcome} ${last.discarded ? "discarded" : ""}` : "";
  $("counter").textContent = state.goal ? `${state.done} of ${state.goal}` : state.done;
  $("watching").hidden = !state.watching;
  $("pause").textContent = phase === "paused" ? "Resume" : "Pause";
  $("pause").disabled = !active || phase === "waiting";
  $("discard").disabled = !active || !last || last.discarded;
  $("discard").hidden = Boolean(state.replaying);
  $("discarded").hidden = !active || !last?.discarded;
  $("finish").disabled = !active;
}

socket.onmessage = ({ data }) => {
  if (typeof data === "string") {
    state = JSON.parse(data);
    show();
  } else {
    draw(data);
  }
};
socket.onclose = () => {
  if (state.phase === "finished") return;
  const notice = "The recorder cannot be reached. Finished episodes are saved. Reload to try again.";
  state = { ...state, phase: "lost", notice };
  show();
};

$("start").onclick = () => send({ type: "start" });
$("pause").onclick = () => send({ type: state.phase === "paused" ? "start" : "pause" });
$("finish").onclick = () => send({ type: "finish" });
$("discard").onclick = () => send({ type: "discard", number: state.last.number });
$("restore").onclick = () => send({ type: "restore", number: state.last.number });

// No button may take the focus, or the task's next Space or Enter would press it.
addEventListener("mousedown", (event) => event.target !== $("notice") && event.preventDefault());
addEventListener("keydown", (event) => {
  if (canStart() && event.key === " " && !event.repeat && event.target.tagName !== "BUTTON") {
    event.preventDefault();
    send({ type: "start" });
  }
});

// A task that nobody can see must not run out of time.
let hasActed = false;
for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => (hasActed = true));
document.addEventListener("visibilitychange", () => {
  if (document.hidden && hasActed && !state.watching) send({ type: "pause" });
  hasActed = false;
});

addEventListener("resize", fit);
fit();
forwardPointer(canvas, send);
forwardKeyboard($("keys"), isRunning, send);
