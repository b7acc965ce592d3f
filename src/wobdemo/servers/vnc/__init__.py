"""A VNC server: each viewer is a seat at the stage."""
