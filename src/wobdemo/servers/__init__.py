"""Everything that listens on a port: the recorder page, studies, VNC, the viewer and `serve`."""
