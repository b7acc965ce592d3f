import signal
import threading
import time

from wobdemo.sessions.live.display import Client, Command, LiveDisplay


def test_a_wait_ends_even_if_a_signal_outlasts_it():
    stage = LiveDisplay()
    earlier = signal.signal(signal.SIGUSR1, lambda *_: time.sleep(0.4))
    interrupt = threading.Timer(0.1, signal.pthread_kill, [threading.get_ident(), signal.SIGUSR1])
    rescue = threading.Timer(10, stage.post, [Client(), Command("join")])
    try:
        interrupt.start()
        rescue.start()
        assert stage.next_post(0.3) is None
    finally:
        rescue.cancel()
        interrupt.join()
        signal.signal(signal.SIGUSR1, earlier)
