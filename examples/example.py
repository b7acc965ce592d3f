"""Prints the episodes, frames and actions of a recording: python example.py [PATH]"""

import sys

import wobdemo

for episode in wobdemo.load(sys.argv[1] if len(sys.argv) > 1 else "/tmp/woball"):
    print(f"Episode {episode.index} of {episode.task}: {episode.instruction}")
    print(f"  {episode.outcome}, reward {episode.reward}, {episode.duration} s")
    for number, (frame, actions) in enumerate(episode.steps(fps=12)):
        print(f"  frame {number}: {frame.shape} {frame.dtype}", *actions)
