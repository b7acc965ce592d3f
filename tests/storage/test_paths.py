import os
import shutil
import tarfile
import zipfile

import pytest

import wobdemo
from tests.support.recordings import (
    as_released,
    contents,
    instruction,
    pointer,
    reward,
    write_2017,
    write_episodes,
)
from wobdemo.protocols.rfb.wire import Encoding
from wobdemo.storage import inflating


@pytest.fixture
def folder(tmp_path):
    return write_episodes(tmp_path / "mes données" / "wob.mini.ClickButton-v0" / "1-a-0")


def everything(path):
    return [contents(episode) for episode in wobdemo.load(path)]


def test_a_recording_is_found_by_its_files_and_from_above(folder, tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "again").symlink_to(folder)
    (folder / "._server.fbs").write_bytes(b"\0\5\26\7")
    for path in (folder / "client.fbs", folder / "env_id.txt", f"{folder}/", tmp_path):
        assert everything(path) == everything(folder)


@pytest.mark.parametrize("kind", ["gztar", "tar", "zip"])
def test_archives_read_like_folders(tmp_path, kind):
    # Raw makes it span several of the chunks in which archives are inflated.
    folder = write_episodes(tmp_path / "in" / "é 1", [1] * 12, encoding=Encoding.RAW)
    shutil.copytree(folder, tmp_path / "in" / "__MACOSX" / "é 1")
    archive = shutil.make_archive(tmp_path / "out" / "a", kind, tmp_path / "in")
    assert everything(archive) == everything(tmp_path / "out") == everything(folder)
    inside = wobdemo.load(archive)[0].path
    assert inside == f"{archive}!é 1"
    assert everything(inside) == everything(f"{inside}/server.fbs") == everything(folder)


def test_a_cut_archive_gives_what_came_before(tmp_path):
    archive = tmp_path / "a.tgz"
    with tarfile.open(archive, "w:gz") as tar:
        tar.add(write_episodes(tmp_path / "a"), "a")
        tar.add(write_episodes(tmp_path / "b", [1] * 12), "b")  # Long enough to hold the cut.
    archive.write_bytes(archive.read_bytes()[:-900])
    with pytest.warns(wobdemo.RecordingWarning) as warnings:
        assert len([e for e in wobdemo.load(archive) if e.path.endswith("!a")]) == 3
    assert "a.tgz: the archive cannot be read to its end" in str(warnings[0].message)


def test_an_archive_that_expands_without_end_is_refused(folder, tmp_path, monkeypatch):
    as_released(folder)  # Without checksums, listing has to walk the whole file.
    monkeypatch.setattr(inflating, "EXPANSION_GRACE_BYTES", 4 << 20)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("client.fbs", "rewards.demo"):
            archive.write(folder / name, f"r/{name}")
        archive.writestr(
            "r/server.fbs", (folder / "server.fbs").read_bytes()[:44] + bytes(20 << 20)
        )
    with pytest.raises(wobdemo.WobdemoError, match="expands over 500 times"):
        wobdemo.load(tmp_path / "a.zip")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\r\n", "\r", "\n \n"])
def test_text_files_as_editors_save_them(folder, encoding, newline):
    expected = everything(folder)
    for remove in (False, True):
        if remove:
            (folder / "wobdemo.json").unlink()
        for name in [] if remove else ("rewards.demo", "env_id.txt", "wobdemo.json"):
            text = ((folder / name).read_text() + "\n").replace("\n", newline)
            (folder / name).write_bytes(text.encode(encoding))
        assert everything(folder) == expected


def test_a_script_stays_a_script_when_files_go_missing(tmp_path):
    folder = write_episodes(tmp_path / "r", source="scripted")
    copy = shutil.copytree(folder, tmp_path / "copy")
    (folder / "wobdemo.json").unlink()
    (folder / "env_id.txt").unlink()
    assert {(e.source, e.task) for e in wobdemo.load(folder)} == {("scripted", "click-button")}
    (copy / "rewards.demo").unlink()
    with pytest.warns(wobdemo.RecordingWarning, match="rewards.demo is missing"):
        (episode,) = wobdemo.load(copy)
    assert (episode.source, episode.complete, len(episode.events())) == ("scripted", False, 12)


def test_one_bad_recording_does_not_stop_the_others(folder, tmp_path):
    bad = shutil.copytree(folder, tmp_path / "a bad one")
    (bad / "server.fbs").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.warns(wobdemo.RecordingWarning, match="a bad one/server.fbs.*git lfs pull"):
        assert len(wobdemo.load(tmp_path)) == 3


def test_a_path_without_a_recording_is_named(tmp_path):
    (tmp_path / "notes.txt").touch()
    causes = {
        "gone": "no such file",
        "notes.txt": "not part of a recording",
        ".": "holds no recording",
    }
    for name, cause in causes.items():
        with pytest.raises(wobdemo.WobdemoError, match=cause):
            wobdemo.load(tmp_path / name)


def test_marks_renumber_nothing_and_follow_an_archives_content(folder, tmp_path):
    wobdemo.load(folder)[0].mark(discarded=True)
    archive = shutil.make_archive(tmp_path / "a", "gztar", folder)
    wobdemo.load(archive)[0].mark(discarded=True)
    assert [e.index for e in wobdemo.load(shutil.move(archive, tmp_path / "b.tgz"))] == [2]


def test_an_archive_packed_again_is_not_mistaken_for_the_old_one(tmp_path):
    archive, rows = tmp_path / "a.tar", [instruction(1, "A"), reward(2, 1)]
    for x in (20, 30):  # Nothing else differs, so every member keeps its place and size.
        folder = write_2017(tmp_path / str(x), rows, inputs=[(1500, pointer(x, 80))])
        with tarfile.open(archive, "w") as tar:
            tar.add(folder, "r")
        os.utime(archive, (x, x))
        assert [event.x for _, event in wobdemo.load(archive)[0].events()] == [x - 10]


@pytest.mark.parametrize("packed", [False, True])
def test_file_names_are_read_in_any_case(folder, tmp_path, packed):
    wobdemo.load(folder)[0].mark(discarded=True)
    expected = everything(folder)
    for file in list(folder.iterdir()):
        file.rename(file.with_name(file.name.upper()))
    write_episodes(folder.with_name("other"), [1])
    root, named = folder.parent, folder / "SERVER.FBS"
    if packed:
        root = shutil.make_archive(tmp_path / "a", "zip", root)
        named = f"{root}!{folder.name}/SERVER.FBS"
    assert everything(root)[:-1] == everything(named) == expected


def test_names_that_differ_only_in_case_are_refused(folder):
    if (folder / "SERVER.FBS").exists():
        pytest.skip("this file system ignores case")
    shutil.copy(folder / "server.fbs", folder / "SERVER.FBS")
    with pytest.raises(
        wobdemo.WobdemoError, match=r"SERVER.FBS and server.fbs differ only in case"
    ):
        wobdemo.load(folder)


def test_a_tar_is_no_zip_because_its_first_name_begins_with_pk(tmp_path):
    with tarfile.open(tmp_path / "all.tar", "w", format=tarfile.GNU_FORMAT) as tar:
        tar.add(write_episodes(tmp_path / "a"), "PKU")
    assert len(wobdemo.load(tmp_path / "all.tar")) == 3
