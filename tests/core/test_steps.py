from hypothesis import given
from hypothesis import strategies as st

from wobdemo.core.steps import step_at, step_start_ms


@given(st.floats(0.01, 5000), st.floats(0, 86_400_000) | st.integers(0, 2000))
def test_a_time_lies_in_the_step_that_step_at_gives(fps, time_ms):
    step = step_at(time_ms, fps)
    assert step_start_ms(step, fps) <= time_ms < step_start_ms(step + 1, fps)


def test_steps_begin_on_whole_milliseconds():
    assert [step_start_ms(step, 12) for step in range(5)] == [0, 83, 166, 250, 333]
