// Joins the list, the player, the keys and the server.

function showProblem(message) {
  $("problem").textContent = message;
  $("problem").hidden = !message;
}

function showFacts(row) {
  const facts = [
    `${row.task} #${row.index}`,
    stateOf(row) + rewardOf(row),
    row.raw_reward !== null && `raw ${row.raw_reward.toFixed(2)}`,
    row.seed !== null && `seed ${row.seed}`,
    whoMade(row),
    row.drawn && "frames drawn from the DOM",
    row.discarded && "discarded",
  ];
  $("instruction").textContent = row.instruction ?? "No instruction is known";
  $("facts").textContent = facts.filter(Boolean).join(" · ");
  $("path").textContent = row.path;
  $("discard").textContent = row.discarded ? "Restore" : "Discard";
  document.querySelector("main").classList.toggle("discarded", row.discarded);
}

const socket = new WebSocket(`ws://${location.host}/socket${location.search}`);
const player = new Player(showProblem);
const list = new EpisodeList((row) => {
  if (socket.readyState === WebSocket.OPEN) showProblem("");
  showFacts(row);
  player.open(row);
});

socket.onmessage = ({ data }) => {
  const news = JSON.parse(data);
  if (news.error) return showProblem(news.error);
  if (news.rows) return list.add(news.rows, news.done);
  if (!list.rows[news.number]) return;
  list.rows[news.number].discarded = news.discarded;
  list.draw();
  showFacts(list.chosen);
};
socket.onclose = () => showProblem("`wobdemo view` has stopped, so no more marks can be saved.");

function toggleDiscarded() {
  const row = list.chosen;
  if (row) socket.send(JSON.stringify({ number: row.number, discarded: !row.discarded }));
}
$("discard").onclick = toggleDiscarded;

// Once a filter is chosen, the keys belong to the list again.
for (const select of document.querySelectorAll("select")) select.onchange = () => select.blur();

addEventListener("keydown", (event) => {
  const typing = event.target === $("search") && !["ArrowUp", "ArrowDown"].includes(event.key);
  if (typing || event.target.tagName === "SELECT" || event.ctrlKey || event.metaKey || event.altKey) return;
  const step = (by) => (event.shiftKey ? player.stepGesture(by) : player.step(by));
  const act = {
    arrowup: () => list.move(-1),
    arrowdown: () => list.move(1),
    arrowleft: () => step(-1),
    arrowright: () => step(1),
    " ": () => player.toggle(),
    d: () => event.repeat || toggleDiscarded(),
  }[event.key.toLowerCase()];
  if (!act) return;
  event.preventDefault();
  document.activeElement.blur(); // Else Space would also press the last button clicked.
  act();
});
