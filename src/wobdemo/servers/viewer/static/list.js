// The filterable list. Only the rows in view exist, so its length costs nothing.

const $ = (id) => document.getElementById(id);
const address = (path, query) => `${path}${location.search}&${new URLSearchParams(query)}`;
const stateOf = (row) => (row.complete ? row.outcome : "incomplete");
const whoMade = (row) => (row.demonstrator && row.demonstrator !== row.source ? `${row.demonstrator} (${row.source})` : row.source);
const rewardOf = (row) => (row.reward === null ? "" : ` ${row.reward.toFixed(2)}`);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

class EpisodeList {
  static ROW_HEIGHT = 92;
  rows = [];
  shown = [];
  chosen = null;
  done = false;
  #elements = new Map();

  constructor(onChoose) {
    this.onChoose = onChoose;
    for (const id of ["search", "task", "outcome", "who"]) $(id).oninput = () => this.filter(true);
    $("list").onscroll = window.onresize = () => this.draw();
  }

  add(rows, done) {
    this.rows.push(...rows);
    this.done = done;
    for (const [id, read] of [["task", (row) => row.task], ["who", whoMade]]) {
      const known = new Set([...$(id).options].map((option) => option.value));
      for (const name of new Set(rows.map(read))) if (!known.has(name)) $(id).add(new Option(name, name));
    }
    this.filter(false);
  }

  filter(fromTop) {
    const [words, task, outcome, who] = ["search", "task", "outcome", "who"].map((id) => $(id).value);
    const wanted = words.toLowerCase();
    this.shown = this.rows.filter((row) =>
      (!task || row.task === task) &&
      (!who || whoMade(row) === who) &&
      (!outcome || (outcome === "discarded" ? row.discarded : stateOf(row) === outcome)) &&
      (!wanted || `${row.instruction ?? ""} ${row.task}`.toLowerCase().includes(wanted)));
    $("rows").style.height = `${this.shown.length * EpisodeList.ROW_HEIGHT}px`;
    if (fromTop) $("list").scrollTop = 0;
    if (this.shown.length && !this.shown.includes(this.chosen)) this.choose(this.shown[0]);
    this.draw();
  }

  choose(row) {
    this.chosen = row;
    const top = this.shown.indexOf(row) * EpisodeList.ROW_HEIGHT;
    const list = $("list");
    list.scrollTop = Math.max(Math.min(list.scrollTop, top), top + EpisodeList.ROW_HEIGHT - list.clientHeight);
    this.draw();
    this.onChoose(row);
  }

  move(by) {
    const next = this.shown[this.shown.indexOf(this.chosen) + by];
    if (next) this.choose(next);
  }

  draw() {
    const first = Math.floor($("list").scrollTop / EpisodeList.ROW_HEIGHT);
    const visible = this.shown.slice(first, first + Math.ceil($("list").clientHeight / EpisodeList.ROW_HEIGHT) + 1);
    for (const [row, made] of this.#elements) {
      if (!visible.includes(row)) this.#elements.delete(row) && made.remove();
    }
    visible.forEach((row, offset) => {
      if (!this.#elements.has(row)) this.#elements.set(row, $("rows").appendChild(this.#make(row)));
      const made = this.#elements.get(row);
      made.style.top = `${(first + offset) * EpisodeList.ROW_HEIGHT}px`;
      made.classList.toggle("chosen", row === this.chosen);
      made.classList.toggle("discarded", row.discarded);
      const verdict = row.discarded ? "discarded" : stateOf(row) + rewardOf(row);
      made.querySelector(".verdict").textContent = verdict;
    });
    const total = `${this.rows.length.toLocaleString("en")} episodes${this.done ? "" : " so far"}`;
    $("count").textContent = `${this.shown.length.toLocaleString("en")} of ${total}`;
  }

  #make(row) {
    const thumbnail = Object.assign(new Image(), { alt: "" });
    // Rows that are only scrolled past ask for no picture.
    setTimeout(() => thumbnail.isConnected && (thumbnail.src = address("/thumbnail", { number: row.number })), 60);
    const about = ` · ${row.duration.toFixed(1)} s · ${whoMade(row)}${row.drawn ? " · drawn" : ""}`;
    const made = element("div", "row", thumbnail, element("div", "",
      element("p", "about", `${row.task} #${row.index}`),
      element("p", "words", row.instruction ?? ""),
      element("p", "about", element("span", `verdict ${stateOf(row)}`), about)));
    made.onclick = () => this.choose(row);
    return made;
  }
}
