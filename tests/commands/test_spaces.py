import json
import os
import subprocess
import sys
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
import yaml
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError

import engine
from benchmarks.serving import APP, serving
from commands.publish import ROOT, assemble
from tests.measures import error
from tests.stand_in import listening

# The real `spaces` package, less the two calls with which its forked worker takes hold of a GPU.
WITHOUT_A_GPU = """
import spaces.zero.torch as gpu
gpu.init = gpu.move = lambda *_, **__: None
import torch
from engine.models.painter import Painter
paint = Painter._paint_batch
def within_memory(self, batch, done):
    if batch[0].prompt == "a whale":
        raise torch.OutOfMemoryError
    return paint(self, batch, done)
Painter._paint_batch = within_memory
from commands import main
main()
"""


def test_a_spaces_folder_starts_by_itself_with_its_one_tab_and_public_limits(tmp_path, monkeypatch, rock_file):
    folder = assemble(tmp_path / "space", ["vary"])
    card = yaml.safe_load((folder / "README.md").read_text().split("---")[1])
    assert (card["sdk"], card["app_file"], card["python_version"]) == ("gradio", "app.py", "3.12")
    ours, pinned = (set((root / "requirements.txt").read_text().split()) for root in (ROOT, folder))
    assert (ours - pinned, pinned - ours) == ({"torch>=2.11"}, {"torch==2.11.0"})
    monkeypatch.setenv("SPACE_ID", "owner/name")
    with serving(tmp_path, command=[sys.executable, str(folder / "app.py")]) as url:
        assert "/evolve" not in httpx.get(f"{url}/gradio_api/info").json()["named_endpoints"]
        client = Client(url, download_files=tmp_path / "downloads")
        assert len(client.predict(handle_file(rock_file), 2, api_name="/vary")[0]) == 2
        with pytest.raises(AppError, match="2,048"):
            client.predict(handle_file(rock_file), 1, 4000, 4000, api_name="/vary")
        with pytest.raises(AppError, match="120"):
            client.predict(handle_file(rock_file), 600, api_name="/train_texture")


def test_publish_uploads_the_folder(tmp_path):
    received = {}

    def hub(method, path, body):
        received[urlsplit(path).path] = body
        if "/preupload/" in path:
            return 200, {
                "files": [
                    {"path": f["path"], "uploadMode": "regular", "shouldIgnore": False}
                    for f in json.loads(body)["files"]
                ]
            }
        if "/tree/" in path:
            return 200, [{"type": "file", "path": "engine/stale.py", "size": 1, "oid": "0"}]
        return 200, {"url": f"{url}/spaces/ada/loom", "commitUrl": f"{url}/spaces/ada/loom/commit/0", "commitOid": "0"}

    with listening(hub) as url:
        environment = os.environ | {
            "HF_ENDPOINT": url,
            "HF_TOKEN": "test",
            "HF_HOME": str(tmp_path),
            "HF_HUB_DISABLE_XET": "1",
        }
        subprocess.run([*APP, "publish", "ada/loom", "--hardware", "zero-a10g"], env=environment, check=True)
    assert json.loads(received["/api/repos/create"]).items() >= {"sdk": "gradio", "hardware": "zero-a10g"}.items()
    lines = map(json.loads, received["/api/spaces/ada/loom/commit/main"].splitlines())
    changes = {line["value"]["path"]: line["key"] for line in lines if "path" in line["value"]}
    assert changes.pop("engine/stale.py") == "deletedFile"
    assert set(changes) == {
        str(file.relative_to(tmp_path / "s"))
        for file in assemble(tmp_path / "s", ["vary"]).rglob("*")
        if file.is_file()
    }


def test_on_zerogpu_only_painting_is_scheduled_and_a_spent_quota_loses_nothing(
    tmp_path, monkeypatch, first_board, models, rock_file
):
    asked, spent = [], []

    def device(method, path, body):
        if not path.startswith("/schedule"):
            return 200, {}
        asked.append(int(parse_qs(urlsplit(path).query)["durationSeconds"][0]))
        return (
            (429, {"left": 0, "wait": 3600})
            if spent
            else (200, {"idle": True, "nvidiaIndex": 0, "nvidiaUUID": "0", "allowToken": "0"})
        )

    with listening(device) as device_url:
        monkeypatch.setenv("PYTHONPATH", str(ROOT))
        monkeypatch.setenv("SPACES_ZERO_GPU", "true")
        monkeypatch.setenv("SPACES_ZERO_DEVICE_API_URL", device_url)
        with serving(
            tmp_path, "--device", "cpu", "--tabs", "evolve,vary", command=[sys.executable, "-c", WITHOUT_A_GPU]
        ) as url:
            client = Client(url, download_files=tmp_path / "downloads")
            gallery, run = client.predict("a penguin and a snowman", 1, api_name="/evolve")
            assert error(engine.read_image(gallery[4]["image"]), first_board().ask(models)[4]) < 0.1
            client.predict(handle_file(rock_file), 1, api_name="/vary")
            assert len(asked) == 1 and asked[0] < 20
            with pytest.raises(AppError, match="does not fit this device's memory"):
                client.predict("a whale", 1, api_name="/evolve")
            spent.append(True)
            with pytest.raises(AppError, match="GPU time for today is used up"):
                client.predict(run, [3], api_name="/breed")
            assert engine.Evolution.load(client.predict(run, api_name="/save")).generations[0].finished
