"""The name under which `cli.record_run` imports the video's options."""

from wobdemo.outputs.video.layout import VideoOptions as Style

__all__ = ["Style"]
