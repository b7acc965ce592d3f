"""The recording directory of OpenAI Universe, which is also our own format."""
