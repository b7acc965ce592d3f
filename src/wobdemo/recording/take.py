"""One running episode: the single path from a demonstrator to the runtime and the recording."""

from __future__ import annotations

from wobdemo.dom import Dom
from wobdemo.episode import Ending, Opening
from wobdemo.events import Event, PointerEvent, is_press
from wobdemo.formats.universe.writer import RecordingWriter
from wobdemo.runtimes import Runtime
from wobdemo.screen import TASK, Frame
from wobdemo.tasks import Task


class Take:
    """Stores only frames that the demonstrator saw, and nothing at all before the first.

    In a recording, a frame comes before the input of the same millisecond. So no frame is stored
    in a millisecond that has had input, whose effect it might show.
    """

    def __init__(
        self,
        runtime: Runtime,
        task: Task,
        opening: Opening,
        writer: RecordingWriter | None = None,
        fps: float = 12,
    ) -> None:
        self.task, self.opening, self.fps = task, opening, fps
        self.own_clock = runtime.own_clock
        self.time_ms = 0
        self.started = False
        self._runtime, self._writer = runtime, writer
        self._stored: Frame | None = None
        self._seen: Frame | None = None
        self._stored_ms = 0
        self._input_ms = -1
        self.buttons = 0

    @property
    def ending(self) -> Ending | None:
        return self._runtime.ending

    def look(self) -> Frame:
        return self._runtime.frame()

    def dom(self, aim: tuple[int, int] | None = None) -> Dom | None:
        return self._runtime.dom(aim)

    def saw(self, frame: Frame) -> None:
        self._seen = frame
        if not self.started:
            self._stored = frame
            if self._writer:
                self._writer.begin(self.opening, frame, self.dom())
            self.started = True
        self.keep_up()

    def observe(self) -> Frame:
        """Looks, for a demonstrator that sees every frame it asks for."""
        frame = self.look()
        self.saw(frame)
        return frame

    def advance(self, time_ms: int) -> None:
        self.time_ms = max(self.time_ms, self._runtime.advance(time_ms))

    def send(self, event: Event) -> None:
        if isinstance(event, PointerEvent):
            event = PointerEvent(*TASK.clamp(event.x, event.y), event.buttonmask)
        pressing = is_press(event, self.buttons)
        if pressing and self._seen is not self._stored and self._input_ms == self.time_ms:
            self.advance(self.time_ms + 1)
        if self.ending:
            return
        if pressing:
            self._store()
        if self._writer:
            if pressing:
                aim = (event.x, event.y) if isinstance(event, PointerEvent) else None
                self._writer.dom(self.time_ms, self.dom(aim))
            self._writer.event(self.time_ms, event)
        self._input_ms = self.time_ms
        self.buttons = event.buttonmask if isinstance(event, PointerEvent) else self.buttons
        self._runtime.send(event)

    def keep_up(self) -> None:
        """Stores a frame that was seen too soon after the last one, once its time has come."""
        due = self.time_ms - self._stored_ms >= 1000 // self.fps
        if due and self.time_ms > self._input_ms and not self.ending:
            self._store()

    def _store(self) -> None:
        if self._seen is not None and self._seen is not self._stored:
            self._stored, self._stored_ms = self._seen, self.time_ms
            if self._writer:
                self._writer.frame(self.time_ms, self._seen)
