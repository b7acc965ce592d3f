"""Demonstrators see the screen and give input: a person on a page or in a viewer, or a program."""
