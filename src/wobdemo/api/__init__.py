"""One function for each command. The command line only parses, calls these and prints."""
