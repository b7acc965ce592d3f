"""The files of a recording."""

SERVER, CLIENT = "server.fbs", "client.fbs"
REWARDS, ENV_ID = "rewards.demo", "env_id.txt"
MANIFEST, DOMS, MARKS = "wobdemo.json", "dom.jsonl.gz", "marks.jsonl"

STREAMS = frozenset({SERVER, CLIENT})
FILES = STREAMS | {REWARDS, ENV_ID, MANIFEST, DOMS, MARKS}

FORMAT_VERSION = 1
EXTRA = "wobdemo"
"""The key under which a row of rewards.demo holds what Universe had no place for."""
