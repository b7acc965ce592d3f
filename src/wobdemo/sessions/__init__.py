"""The path from a demonstrator to the disk: a session runs takes by a plan, into a recorder."""
