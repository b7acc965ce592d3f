"""Only the task's part of the screen is drawn, which must never show."""

import struct

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import wobdemo
from tests.support.recordings import instruction, reward, write_2017

# Around the task's top left and bottom right corners, at (10, 75) and (170, 285).
places = st.tuples(st.integers(0, 25), st.integers(60, 90)) | st.tuples(
    st.integers(150, 180), st.integers(265, 295)
)
rectangles = st.tuples(places, st.integers(1, 25), st.integers(1, 25), st.none() | places)


@settings(max_examples=8)
@given(st.lists(rectangles, min_size=8, max_size=8), st.permutations(range(4)))
def test_rectangles_and_copies_across_the_tasks_edge(tmp_path_factory, changes, order):
    random = np.random.default_rng(0)
    screen, screens, updates = np.zeros((768, 1024, 3), np.uint8), [], []
    for second, ((x, y), width, height, source) in enumerate([((0, 0), 210, 330, None), *changes]):
        if source:
            pixels = screen[source[1] :, source[0] :][:height, :width].copy()
            body = struct.pack(">iHH", 1, *source)
        else:
            bgrx = random.integers(0, 256, (height, width, 4), np.uint8)
            pixels, body = bgrx[..., 2::-1], bytes(4) + bgrx.tobytes()
        screen[y : y + height, x : x + width] = pixels
        screens.append(screen.copy())
        updates.append((1000 * second, struct.pack(">xxHHHHH", 1, x, y, width, height) + body))
    rows = [r for n in range(4) for r in (instruction(2 * n + 1.1, "A"), reward(2 * n + 2.9, 1))]
    folder = write_2017(tmp_path_factory.mktemp("edge") / "r", rows, updates)
    for area, part in (("task", np.s_[75:285, 10:170]), ("screen", np.s_[:])):
        episodes = wobdemo.load(folder, area)
        for n in order:
            frames = [frame for frame, _ in episodes[n].steps(1)]
            assert np.array_equal(frames, [one[part] for one in screens[2 * n + 1 : 2 * n + 3]])
