"""Everything that listens on a port: the recorder page, VNC, the viewer and `serve`."""
