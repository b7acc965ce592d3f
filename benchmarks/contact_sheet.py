"""Every task's first frame on one picture: python -m benchmarks.contact_sheet OUT.png [SEED]"""

import contextlib
import sys

from PIL import Image, ImageDraw

from wobdemo.core import tasks
from wobdemo.core.episode_info import EpisodeSetup
from wobdemo.runtimes.browser.runtime import BrowserRuntime

COLUMNS, WIDTH, HEIGHT = 13, 166, 226

if __name__ == "__main__":
    every = tasks.built_in().values()
    sheet = Image.new("RGB", (COLUMNS * WIDTH, -(-len(every) // COLUMNS) * HEIGHT), "gray")
    with contextlib.closing(BrowserRuntime()) as runtime:
        for number, task in enumerate(every):
            runtime.begin(task, EpisodeSetup(int(sys.argv[2]) if len(sys.argv) > 2 else 0))
            left, top = number % COLUMNS * WIDTH, number // COLUMNS * HEIGHT
            sheet.paste(Image.fromarray(runtime.frame()), (left, top + 13))
            ImageDraw.Draw(sheet).text((left, top), task.name)
    sheet.save(sys.argv[1])
