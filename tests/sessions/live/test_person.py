from concurrent.futures import ThreadPoolExecutor

from tests.support import eventually
from wobdemo.core.episode_info import EpisodeSetup
from wobdemo.sessions.live.display import LiveDisplay
from wobdemo.sessions.live.person import Person
from wobdemo.sessions.plan import Plan
from wobdemo.sessions.session import Session


def test_progress_that_changes_while_a_person_waits_is_shown():
    display, plan = LiveDisplay(), Plan([], EpisodeSetup(0), episodes=3)
    person = Person(display)
    session = Session(None, person, None, plan)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(person.await_turn, session)
        try:
            eventually(lambda: (display.state.done, display.state.goal) == (0, 3))
            plan.kept = 2
            eventually(lambda: display.state.done == 2)
            plan.kept = 3
            waiting.result(30)
        finally:
            session.stop()
