"""A saved model's files belong together, in a folder or on a hub. Nothing here needs PyTorch."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from huggingface_hub import constants, file_download

from slotwise import SlotwiseError
from slotwise.systems.saved import PACKAGED_FOLDER, find_model, load_model

FORMATS = Path(__file__).parents[1] / "formats"
OLD, NEW = "a" * 40, "b" * 40


@pytest.fixture
def model(tmp_path):
    """A function from a format's number to a tiny ranker in it. The formats differ in the manifest alone."""

    def unpacked(version):
        shutil.unpack_archive(FORMATS / "1" / "ranker.zip", folder := tmp_path / f"format-{version}")
        if version == 2:
            shutil.copy(FORMATS / "2" / "model.json", folder)
        return folder

    return unpacked


def renumber(folder, change):
    described = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    pieces = change(sorted(described["model"]["vocab"], key=described["model"]["vocab"].get))
    described["model"]["vocab"] = {piece: number for number, piece in enumerate(pieces)}
    for token in (it for it in described["added_tokens"] if it["special"]):
        token["id"] = pieces.index(token["content"])
    (folder / "tokenizer.json").write_text(json.dumps(described))


def swap_last_two(pieces):
    return [*pieces[:-2], pieces[-1], pieces[-2]]


@pytest.mark.parametrize("name", ["tokenizer.json", "vocabulary.json", "schema.json", "encoder.json", "model.onnx"])
def test_a_file_from_another_model_is_refused(model, name):
    load_model(folder := model(2))
    shutil.copy(PACKAGED_FOLDER / name, folder)
    with pytest.raises(SlotwiseError, match=rf"{name} is damaged, or is not the file"):
        load_model(folder)


def test_float_weights_count_only_for_training(model):
    ((folder := model(2)) / "model.safetensors").write_bytes(b"another model's")
    load_model(folder)
    with pytest.raises(SlotwiseError, match=r"model\.safetensors is damaged, or is not the file"):
        find_model(folder)


def test_windows_line_endings_and_changed_settings_are_no_damage(model):
    for path in (folder := model(2)).glob("*.json"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n").replace(b'"caution": 0.0', b'"caution": 1.0'))
    assert load_model(folder).schema.domains[0].name == "cafe"


def test_the_packaged_model_has_its_checksums(tmp_path):
    find_model(copy := shutil.copytree(PACKAGED_FOLDER, tmp_path / "copy"))
    renumber(copy, swap_last_two)
    with pytest.raises(SlotwiseError, match="belong together"):
        find_model(copy)


@pytest.mark.parametrize(
    "change",
    [lambda it: it[:-30], lambda it: [*it, *(f"new{n}" for n in range(30))], lambda it: it[::-1]],
    ids=["smaller", "larger", "other markers"],
)
def test_format_1_is_checked_against_what_its_files_say_of_the_tokenizer(model, change):
    renumber(folder := model(1), change)
    with pytest.raises(SlotwiseError, match="not the tokenizer that this model was trained with"):
        load_model(folder)


def test_format_1_on_the_packaged_encoder_is_checked_id_by_id(tmp_path):
    copy = shutil.copytree(PACKAGED_FOLDER, tmp_path / "copy")
    manifest = json.loads((copy / "model.json").read_text())
    del manifest["checksums"]
    (copy / "model.json").write_text(json.dumps(manifest | {"format_version": 1}))
    # No model of format 1 has added Chinese words.
    tokenizer, encoder = (json.loads((copy / it).read_bytes()) for it in ("tokenizer.json", "encoder.json"))
    tokenizer["added_tokens"] = [it for it in tokenizer["added_tokens"] if it["special"]]
    (copy / "tokenizer.json").write_text(json.dumps(tokenizer))
    (copy / "encoder.json").write_text(json.dumps(encoder | {"vocab_size": 30522}))
    renumber(copy, lambda pieces: pieces[:30522])
    find_model(copy)
    renumber(copy, swap_last_two)
    with pytest.raises(SlotwiseError, match="not the tokenizer"):
        find_model(copy)


class Hub(BaseHTTPRequestHandler):
    """As much of the hub's API as fetching needs, for one repository with two commits."""

    def answer(self):
        server, parts = self.server, urlsplit(self.path).path.strip("/").split("/")
        is_api = parts[0] == "api"
        owner, name, verb, revision, *rest = parts[2:] if is_api else parts
        commit = {"main": NEW, "v1": OLD, OLD: OLD, NEW: NEW}.get(revision)
        files = server.commits.get(commit, {})
        if (owner, name) != ("someone", "cafes"):
            return self.send(404, b"", {"X-Error-Code": "RepoNotFound"})
        if not commit:
            return self.send(404, b"", {"X-Error-Code": "RevisionNotFound"})
        tags = {path: hashlib.sha1(content).hexdigest() for path, content in files.items()}
        if verb == "tree":
            listed = [{"type": "file", "path": path, "size": len(files[path]), "oid": tags[path]} for path in files]
            return self.send(200, json.dumps(listed).encode(), {})
        if is_api:
            about = {"id": "someone/cafes", "sha": commit, "siblings": [{"rfilename": path} for path in files]}
            return self.send(200, json.dumps(about).encode(), {})
        server.asked.add(rest[0])
        headers = {"X-Repo-Commit": commit, "ETag": f'"{tags[rest[0]]}"'}
        return self.send(200, files[rest[0]], headers, is_cut=rest[0] == server.cut)

    do_GET = do_HEAD = answer  # noqa: N815

    def send(self, status, body, headers, is_cut=False):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" or is_cut else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(model, tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.asked, server.cut = set(), None
    server.commits = {
        commit: {path.name: path.read_bytes() for path in model(version).iterdir()}
        for commit, version in ((OLD, 1), (NEW, 2))
    }
    server.commits[OLD]["model.safetensors"] = b"floats"
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(file_download.time, "sleep", lambda _: None)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    server.shutdown()
    server.server_close()


def test_a_revision_is_pinned_and_only_training_fetches_float_weights(hub):
    assert find_model("someone/cafes").name == NEW
    assert load_model("someone/cafes@v1").schema.domains[0].name == "cafe"
    assert "model.safetensors" not in hub.asked
    assert (find_model(f"someone/cafes@{OLD}") / "model.safetensors").read_bytes() == b"floats"


def test_a_fetched_model_opens_offline(hub, monkeypatch):
    load_model("someone/cafes@v1")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert load_model("someone/cafes@v1").schema.domains[0].name == "cafe"


def test_a_cut_download_is_explained_and_can_be_finished(hub):
    hub.cut = "model.onnx"
    with pytest.raises(SlotwiseError, match=r"could not be fetched .* try again"):
        load_model("someone/cafes")
    hub.cut = None
    assert load_model("someone/cafes").schema.domains[0].name == "cafe"


@pytest.mark.parametrize(("name", "cause"), [("someone/cafes@v9", "no such revision"), ("someone/bars", "neither")])
def test_what_the_hub_lacks_is_named(hub, name, cause):
    with pytest.raises(SlotwiseError, match=cause):
        load_model(name)
