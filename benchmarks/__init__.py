"""Speed and fidelity. docs/performance.md has the method and the current figures."""
