"""Faults of a driver or a card, whose answers are made up. test_gpu.py uses a real one."""

import ctypes
import types

import pytest

from wobdemo import WobdemoError
from wobdemo.api import doctor
from wobdemo.learning import devices


@pytest.mark.parametrize(
    ("built_for", "card", "runs"),
    [
        ("sm_86", (8, 9), True), ("sm_86", (8, 0), False), ("sm_86", (9, 0), False),
        ("compute_90", (12, 0), True), ("compute_90", (7, 5), False), ("sm_120", (12, 0), True),
        ("sm_90a", (9, 0), True), ("sm_100a", (10, 3), False), ("sm_100f", (10, 3), True),
    ],
)  # fmt: skip
def test_which_builds_run_on_which_cards(built_for, card, runs):
    assert devices.runs_on(built_for, card) == runs


def test_a_missing_driver_is_an_error_only_if_the_gpu_was_asked_for():
    assert devices.choose_device("auto") == "cpu"
    with pytest.raises(WobdemoError, match=r"driver check.*install its driver.*--device cpu"):
        devices.choose_device("cuda")


@pytest.fixture
def torch(monkeypatch):
    """torch, with a set-up that passes up to the convolution."""
    import torch

    def version(into):
        ctypes.cast(into, ctypes.POINTER(ctypes.c_int)).contents.value = 12040

    driver = types.SimpleNamespace(cuInit=lambda _: 0, cuDriverGetVersion=version)
    monkeypatch.setattr(devices.ctypes, "CDLL", lambda _: driver)
    monkeypatch.setattr(doctor, "usual_gpu", lambda: "cuda")
    monkeypatch.setattr(torch.version, "cuda", "12.4")
    monkeypatch.setattr(torch.cuda, "init", lambda: None)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "A card")
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (8, 6))
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_80", "sm_90"])
    monkeypatch.setattr(torch.backends.cudnn, "version", lambda: 90100)
    return torch


def raising(*_):
    raise RuntimeError("It is too old (found version 11040). More words.")


@pytest.mark.torch
@pytest.mark.parametrize(
    ("name", "value", "step", "words"),
    [
        ("version.cuda", None, "torch build", "without CUDA"),
        ("cuda.init", raising, "torch build", "11040). Update the driver"),
        ("cuda.get_device_capability", lambda: (12, 0), "card", "sm_120"),
        ("backends.cudnn.version", raising, "cuDNN", "LD_LIBRARY_PATH"),
        ("Tensor.to", lambda *_, **__: raising(), "convolution", "A convolution fails"),
    ],
)
def test_the_step_that_fails_is_named(torch, monkeypatch, caplog, name, value, step, words):
    monkeypatch.setattr(f"torch.{name}", value)
    first, *_, last = doctor._gpu()
    assert (first.status, first.detail) == ("ok", "NVIDIA's, for CUDA up to 12.4")
    assert last.check == f"GPU {step}"
    assert last.status != "ok"
    assert words in last.detail
    assert devices.choose_device("auto") == "cpu"
    assert words in caplog.text


@pytest.mark.torch
@pytest.mark.parametrize(("error", "passes"), [(0.0001, True), (0.1, False), (float("nan"), False)])
def test_a_wrong_convolution_is_noticed(torch, monkeypatch, error, passes):
    def moved(tensor, where, copy=False):
        return tensor * (1 + error if where == "cuda" else 1)

    monkeypatch.setattr(torch.Tensor, "to", moved)
    *_, last = devices.check_gpu("cuda")
    assert (last.step, last.passed) == ("convolution", passes)
