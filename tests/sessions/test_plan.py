from wobdemo.core import tasks
from wobdemo.core.episode_info import EpisodeSetup
from wobdemo.sessions.plan import Plan
from wobdemo.sessions.recorder import SavedEpisode


def test_discarding_and_restoring_move_the_quota(tmp_path):
    plan = Plan(
        [tasks.by_name("click-test"), tasks.by_name("enter-text")], EpisodeSetup(5), quota=1
    )
    for index, (outcome, complete) in enumerate([("failure", True), ("unknown", False)]):
        plan.add(SavedEpisode(tmp_path, index, "enter-text", 5, complete, outcome=outcome))
    plan.add(SavedEpisode(tmp_path, 2, "click-test", 5, True, outcome="success"))
    assert (plan.kept, plan.progress) == (2, (1, 2))
    assert plan.next_turn()[0].name == "enter-text"

    for number in (1, 2, 2):  # Two windows may both send the same discard.
        plan.mark(number, True)
    assert (plan.kept, plan.progress) == (1, (0, 2))
    assert plan.next_turn()[0].name == "click-test"

    plan.mark(2, False)
    plan.add(SavedEpisode(tmp_path, 3, "enter-text", 6, True, outcome="success"))
    assert (plan.kept, plan.finished) == (3, True)
