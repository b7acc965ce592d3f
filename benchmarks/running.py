"""The browser runtime: steps, replay, the recorder page's delay, and a long session."""

import contextlib
import statistics
import subprocess
import time

import psutil
from playwright.sync_api import sync_playwright

import wobdemo
from benchmarks.measuring import WOBDEMO, medians, row, seconds, timed
from tests.support.peers import selenium_env
from tests.support.person import AtThePage
from wobdemo import tasks
from wobdemo.env import Kind, WobEnv
from wobdemo.runtimes.browser.devtools import DevTools
from wobdemo.runtimes.browser.finder import find_browser

KEYSTROKES = 150
TIME_A_KEY = """async ([key, pause]) => {
    await new Promise((resolve) => setTimeout(resolve, pause));
    const drawn = new Promise((resolve) => {
        context.putImageData = (...picture) => {
            CanvasRenderingContext2D.prototype.putImageData.apply(context, picture);
            resolve(performance.now());
        };
    });
    const began = performance.now();
    for (const type of ["keydown", "keyup"])
        dispatchEvent(new KeyboardEvent(type, { key, code: key }));
    return (await drawn) - began;
}"""


def steps(work):
    """A step is a click beside the buttons, a check of the reward, and a frame."""
    with WobEnv("click-button", time_limit=600) as ours, selenium_env("click-button") as theirs:
        create = theirs.unwrapped.create_action
        clicks = {
            ours: [[Kind.CLICK, 10 * n, 20, 0] for n in range(15)] * 2,
            theirs: [create("CLICK_COORDS", coords=[10 * n, 20]) for n in range(15)] * 2,
        }

        def stepping(env):
            env.reset(seed=0)
            return 1000 * seconds(lambda: [env.step(click) for click in clicks[env]]) / 30

        def resetting(env):
            return 1000 * seconds(lambda: [env.reset(seed=seed) for seed in range(15)]) / 15

        for name, measure, target in (("step", stepping, 8), ("reset", resetting, 1.5)):
            pair = medians(lambda m=measure: m(ours), lambda m=measure: m(theirs), rounds=7)
            row(
                f"environment {name}, with its frame",
                "miniwob's Selenium",
                *pair,
                faster=target,
                unit="ms",
            )


def replay(work):
    names = (
        "click-button enter-text drag-box choose-list copy-paste login-user scroll-text use-slider"
    )
    timed(
        WOBDEMO,
        "record",
        *names.split(),
        "--agent",
        "scripted",
        "-n",
        48,
        "--seed",
        0,
        "-o",
        work / "paced",
    )()
    real_time = sum(episode.duration for episode in wobdemo.load(work / "paced"))
    (ours,) = medians(timed(WOBDEMO, "replay", work / "paced"), rounds=3)
    row("`replay` of human-paced episodes, whole process", "real time", ours, real_time, faster=5)


def keystrokes():
    """Each changes the picture. The pauses fall at all phases of a frame."""
    return [(("a", "Backspace")[n % 2], 60 + n * 7 % 17) for n in range(KEYSTROKES)]


def delays_on_our_page(work):
    command = [
        WOBDEMO,
        "record",
        "enter-text",
        "--seed",
        "0",
        "--time-limit",
        "600",
        "--no-open",
        "-o",
        work / "delay",
    ]
    with (
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as recorder,
        sync_playwright() as playwright,
    ):
        try:
            page = playwright.chromium.launch(executable_path=find_browser().path).new_page()
            person = AtThePage(page, recorder.stdout.readline().strip())
            person.start()
            person.click((60, 63))
            return [page.evaluate(TIME_A_KEY, stroke) for stroke in keystrokes()]
        finally:
            recorder.terminate()


def delays_of_a_bare_screencast():
    """From sending the key to having the PNG, with no page to show it on and nothing stored."""
    flags = "--headless", "--no-sandbox", "--disable-gpu"
    with contextlib.closing(DevTools([find_browser().path, *flags])) as devtools:
        target = devtools.call("Target.createTarget", url=tasks.by_name("enter-text").page.as_uri())
        devtools.session = devtools.call("Target.attachToTarget", flatten=True, **target)[
            "sessionId"
        ]
        frames, delays = [], []

        def note(frame):
            frames.append(time.perf_counter())
            devtools.tell("Page.screencastFrameAck", sessionId=frame["sessionId"])

        devtools.handlers["Page.screencastFrame"] = note
        devtools.call(
            "Emulation.setDeviceMetricsOverride",
            width=160,
            height=210,
            deviceScaleFactor=1,
            mobile=False,
        )
        devtools.call("Emulation.setFocusEmulationEnabled", enabled=True)
        time.sleep(1)
        start = "core.EPISODE_MAX_TIME = 6e5; core.startEpisodeReal();"
        start += "tt.style.caretAnimation = 'manual'; tt.focus()"
        devtools.call("Runtime.evaluate", expression=start)
        devtools.call("Page.startScreencast", format="png")
        for key, pause in keystrokes():
            while devtools.receive(pause / 1000):
                pass
            frames.clear()
            began = time.perf_counter()
            code = {"text": key} if key == "a" else {"windowsVirtualKeyCode": 8}
            devtools.tell("Input.dispatchKeyEvent", type="keyDown", key=key, **code)
            devtools.tell("Input.dispatchKeyEvent", type="keyUp", key=key)
            devtools.wait_until(lambda: frames)
            delays.append(1000 * (frames[0] - began))
        return delays


def delay(work):
    ours, theirs = (
        statistics.quantiles(d, n=20)
        for d in (delays_on_our_page(work), delays_of_a_bare_screencast())
    )
    for name, place in (("median", 9), ("95th percentile", 18)):
        row(
            f"key to picture on the page, {name}",
            "a bare screencast",
            ours[place],
            theirs[place],
            within=1.5,
            unit="ms",
        )


def session(work):
    command = [
        WOBDEMO,
        "record",
        "click-button",
        "enter-text",
        "--agent",
        "scripted",
        "-n",
        "1001",
        "-o",
        work / "long",
    ]
    samples = {100: [], 1000: []}
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as recorder:
        for count, _ in enumerate(recorder.stderr):
            for end, taken in samples.items():
                if end - 50 <= count < end and count % 5 == 0:
                    with contextlib.suppress(psutil.Error):
                        family = [recorder, *recorder.children(recursive=True)]
                        memory = sum(one.memory_full_info().pss for one in family) / 1e6
                        taken.append((memory, len(family), sum(one.num_fds() for one in family)))
    early, late = (
        [statistics.median(column) for column in zip(*taken, strict=True)]
        for taken in samples.values()
    )
    for unit, ours, theirs in zip(("MB", "processes", "open files"), late, early, strict=True):
        row(
            "`record` and its browser, at episode 1,000",
            "at episode 100",
            ours,
            theirs,
            within=1.1,
            unit=unit,
        )
