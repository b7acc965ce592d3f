"""A runtime that runs elsewhere, reached over VNC and the rewarder protocol."""
