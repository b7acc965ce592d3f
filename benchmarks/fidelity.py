"""How often solvers succeed, episodes replay exactly, and gestures earn their reward.

python -m benchmarks.fidelity [--random-seeds 2] [--solver-seeds 20] [TASK...]
"""

import argparse
import contextlib
import itertools
import tempfile
import time
from collections import Counter
from pathlib import Path

import wobdemo
from tests.support.peers import selenium_env
from wobdemo.core import tasks
from wobdemo.core.episode_info import EpisodeSetup
from wobdemo.env import WobEnv, to_miniwob_actions
from wobdemo.runtimes.browser.runtime import BrowserRuntime
from wobdemo.sessions.agents.scripted import ScriptedAgent
from wobdemo.sessions.plan import Plan
from wobdemo.sessions.recorder import Recorder
from wobdemo.sessions.replay.pool import replay_all
from wobdemo.sessions.session import AgentDemonstrator, Session
from wobdemo.sessions.solvers import solvers
from wobdemo.sessions.solvers.input_driver import EpisodeOver, InputDriver

TIMED = {"chase-circle", "moving-items"}
CHORDS = ["ctrl-a", "ctrl-c", "ctrl-v", "tab", "enter", "down", "up", "pgdn", "bsp", "end", "space"]


class RandomInput:
    """Twelve seeded clicks, double clicks, drags, wheel turns, words or chords."""

    source = "agent"

    def play(self, stepper):
        driver = InputDriver(stepper)
        random = driver.random

        def somewhere():
            return random.randrange(160), random.randrange(50, 210)

        moves = [
            lambda: driver.click(somewhere()),
            lambda: driver.click(somewhere(), times=2),
            lambda: driver.drag(somewhere(), somewhere()),
            lambda: driver.move(somewhere()) or driver.scroll(random.choice([-2, 1, 3])),
            lambda: driver.type("".join(random.sample("abcAB 123", 3))),
            lambda: driver.chord(random.choice(CHORDS)),
        ]
        with contextlib.suppress(EpisodeOver):
            for move in random.choices(moves, [4, 1, 3, 2, 2, 2], k=12):
                move()
            stepper.skip_to(stepper.run.start.time_limit_ms)


def record(agent, chosen, seeds, folder, first_seed=0):
    plan = Plan(chosen, EpisodeSetup(first_seed), episodes=seeds * len(chosen))
    with contextlib.closing(BrowserRuntime()) as runtime:
        Session(runtime, AgentDemonstrator(agent), Recorder(folder, agent.source, None), plan).run()
    return wobdemo.load(folder)


def report_replay(title, episodes):
    began = time.perf_counter()
    verdicts = list(replay_all(episodes))
    speed = sum(episode.duration for episode in episodes) / (time.perf_counter() - began)
    inexact = [one for one in verdicts if one.status != "match" or not one.same_final_dom]
    slow = sum(verdict.needed_real_time for verdict in verdicts)
    print(
        f"{title}: {len(verdicts) - len(inexact)} of {len(verdicts)} replay to the same raw reward"
        f" and final DOM ({slow} only in real time), at {speed:.1f} times real time",
        flush=True,
    )
    for verdict in inexact:
        print(f"  {verdict.episode.task} seed {verdict.episode.seed}: {verdict.reason or 'DOM'}")


def report_solvers(episodes, seeds):
    successes = Counter(episode.task for episode in episodes if episode.outcome == "success")
    print(f"solvers: {successes.total()} of {len(episodes)} succeed", flush=True)
    for task in sorted({episode.task for episode in episodes}):
        if successes[task] < seeds:
            failed = [e.seed for e in episodes if e.task == task and e.outcome != "success"]
            print(f"  {task}: {successes[task]} of {seeds}; it fails the seeds {failed}")


def earns_in_ours(env, episode):
    _, info = env.reset(seed=episode.seed)
    for gesture in episode.gestures():
        info = env.step(gesture)[4]
    return info["raw_reward"] == episode.raw_reward


def earns_in_miniwob(env, episode):
    env.reset(seed=episode.seed)
    began = time.monotonic()
    for gesture in episode.gestures():
        time.sleep(max(0, began + gesture.time - time.monotonic()))  # Its pages run in real time.
        try:
            actions = to_miniwob_actions(gesture, env)
        except wobdemo.WobdemoError:
            return False
        for action in actions:
            *_, terminated, _, info = env.step(action)
            if terminated:
                return info["raw_reward"] == episode.raw_reward
    return False


def report_gestures(title, episodes, make_env, earns):
    untimed = [e for e in episodes if e.outcome == "success" and e.task not in TIMED]
    missed = []
    for task, group in itertools.groupby(untimed, lambda episode: episode.task):
        with make_env(task) as env:
            missed += [f"{task} {episode.seed}" for episode in group if not earns(env, episode)]
    earned = len(untimed) - len(missed)
    print(f"gestures in {title}: {earned} of {len(untimed)} earn the raw reward", flush=True)
    print(*(f"  {miss}\n" for miss in missed), sep="", end="")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TASK")
    parser.add_argument("--random-seeds", type=int, default=2)
    parser.add_argument("--solver-seeds", type=int, default=20)
    parser.add_argument("--miniwob-seeds", type=int, default=2)
    parser.add_argument("--first-seed", type=int, default=0)
    given = parser.parse_args()
    chosen = [tasks.resolve(name) for name in given.names or tasks.built_in()]
    solved = [task for task in chosen if task.name in solvers()]
    with tempfile.TemporaryDirectory() as work:
        if solved and (seeds := given.solver_seeds):
            episodes = record(ScriptedAgent(), solved, seeds, Path(work, "s"), given.first_seed)
            report_solvers(episodes, seeds)
            report_replay("solvers", episodes)
            report_gestures("our environment", episodes, WobEnv, earns_in_ours)
            few = [episode for episode in episodes if episode.index < given.miniwob_seeds]
            report_gestures("miniwob's", few, selenium_env, earns_in_miniwob)
        if seeds := given.random_seeds:
            episodes = record(RandomInput(), chosen, seeds, Path(work, "r"), given.first_seed)
            report_replay("random input", episodes)


if __name__ == "__main__":
    main()
