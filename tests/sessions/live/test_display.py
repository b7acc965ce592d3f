import signal
import threading
import time

from wobdemo.sessions.live.clients import Client, Command
from wobdemo.sessions.live.display import LiveDisplay


def test_a_wait_ends_even_if_a_signal_outlasts_it():
    display = LiveDisplay()
    earlier = signal.signal(signal.SIGUSR1, lambda *_: time.sleep(0.4))
    interrupt = threading.Timer(0.1, signal.pthread_kill, [threading.get_ident(), signal.SIGUSR1])
    rescue = threading.Timer(10, display.send, [Client("page"), Command("join")])
    try:
        interrupt.start()
        rescue.start()
        assert display.receive(0.3) is None
    finally:
        rescue.cancel()
        interrupt.join()
        signal.signal(signal.SIGUSR1, earlier)
