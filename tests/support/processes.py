"""The browsers that a process has started."""

import contextlib

import psutil


def browser_processes(pid=None):
    found = []
    for child in psutil.Process(pid).children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if "wobdemo-browser-" in " ".join(child.cmdline()):
                found += [child, *child.children(recursive=True)]
    return set(found)


def alive(processes):
    living = []
    for process in processes:
        with contextlib.suppress(psutil.Error):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living.append(process)
    return living


def crash(processes):
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()
