"""From raw events to the steps that a person would name: clicks, drags, typed text."""
