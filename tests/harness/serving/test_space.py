"""`supplymind space`, and what it writes."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import tomllib
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import yaml

from supplymind import Episode
from supplymind.harness.serving.remote import RemoteEpisode
from supplymind.harness.serving.space import project, write_space
from supplymind.harness.serving.wire import find_wire

ROOT = Path(__file__).parents[3]
REWARD = r"-?\d+\.\d\d"
EPISODE = re.compile(
    r"\[START\] task=(?P<task>\S+) env=(?P<env>\S+) model=(?P<model>\S+)\n"
    rf"(?P<steps>(?:\[STEP\] step=\d+ action=\{{.*\}} reward={REWARD} done=(?:true|false) error=.+\n)*)"
    r"\[END\] success=(?P<success>true|false) steps=(?P<count>\d+) score=(?P<score>\d\.\d{4})"
    rf" rewards=(?P<rewards>(?:{REWARD},?)*)\n"
)


def infer(space, python=sys.executable, **variables):
    command = [python, "inference.py"]
    run = subprocess.run(command, cwd=space, env=os.environ | variables, capture_output=True, text=True)
    assert not EPISODE.sub("", run.stdout) and "Traceback" not in run.stderr, run.stdout + run.stderr
    return run, list(EPISODE.finditer(run.stdout))


def test_a_space_describes_the_real_tasks(command, wire, tmp_path):
    name = wire.environment.name
    assert command("space", name, tmp_path / "new" / "space").code == 0
    space = tmp_path / "new" / "space"
    files = [
        ".dockerignore",
        "Dockerfile",
        "README.md",
        "inference.py",
        "openenv.yaml",
        "pyproject.toml",
        "src",
    ]
    assert sorted(path.name for path in space.iterdir()) == files
    card = yaml.safe_load((space / "README.md").read_text("utf-8").split("---\n")[1])
    assert (card["sdk"], card["app_port"], card["base_path"]) == ("docker", 7860, "/ui")
    manifest = yaml.safe_load((space / "openenv.yaml").read_text("utf-8"))
    assert tuple(task["id"] for task in manifest["tasks"]) == wire.environment.tasks
    low, high = manifest["validation"]["reward"]["range"]
    assert all(low <= step.reward <= high for step in Episode(wire.tiers[0]).rollout("random"))
    dockerfile = (space / "Dockerfile").read_text()
    assert dockerfile.index("USER user") < dockerfile.index("pip install")
    assert f'"serve", "{name}", "--host", "0.0.0.0", "--port", "7860"]' in dockerfile
    assert not any(path.is_symlink() or path.suffix == ".pyc" for path in space.rglob("*"))


def test_the_copy_of_the_project_declares_what_the_project_does(tmp_path):
    project.copy_to(tmp_path)
    copy, ours = (tomllib.loads((folder / "pyproject.toml").read_text()) for folder in (tmp_path, ROOT))
    for field in "name", "version", "requires-python", "scripts", "entry-points":
        assert copy["project"][field] == ours["project"][field]
    assert len(copy["project"]["dependencies"]) == len(ours["project"]["dependencies"])
    extras = copy["project"]["optional-dependencies"]
    assert set(extras["openenv"]) > set(ours["project"]["optional-dependencies"]["serve"])
    packages = ours["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    assert {path.name for path in (tmp_path / "src").iterdir()} == {Path(each).name for each in packages}


def test_a_fresh_clone_is_filled_and_nothing_is_overwritten(command, tmp_path):
    (tmp_path / ".git").mkdir()
    assert command("space", "caravan", tmp_path).code == 0
    (tmp_path / "README.md").write_text("mine")
    again = command("space", "caravan", tmp_path)
    assert again.code == 2 and "already holds" in again.err
    assert "a file is in the way" in command("space", "caravan", tmp_path / "README.md").err
    assert (tmp_path / "README.md").read_text() == "mine"
    assert "lies within the code" in command("space", "caravan", ROOT / "caravan" / "space").err
    assert "Did you mean" in command("space", "caravans", tmp_path / "other").err
    assert not (tmp_path / "other").exists()


def test_a_failure_leaves_no_half_of_a_space(command, tmp_path, monkeypatch):
    def full_disk():
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(project, "_pyproject", full_disk)
    assert "No space left" in command("space", "caravan", tmp_path).err
    assert not list(tmp_path.iterdir())


def test_a_server_that_is_not_there_ends_each_episode_and_fails(tmp_path):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        run, episodes = infer(write_space("caravan", tmp_path), ENV_BASE_URL=address)
    assert run.returncode == 1 and f"POST {address}/sessions failed" in run.stderr
    assert [(each["success"], each["count"]) for each in episodes] == [("false", "0")] * 3


@pytest.mark.integration
def test_the_manifest_passes_the_static_checks(wire, tmp_path):
    from openenv.validation import Level, Verdict, run_validation

    report = run_validation(
        write_space(wire.environment.name, tmp_path), max_level=Level.STATIC, skip_build=True
    )
    assert report.results and report.verdict is Verdict.PASS


@pytest.mark.integration
def test_without_a_model_the_baseline_plays_the_tiers_here_or_there(serve, wire, tmp_path):
    name = wire.environment.name
    run, episodes = infer(write_space(name, tmp_path))
    assert run.returncode == 0 and "the baseline plays" in run.stderr
    assert [each.group("task", "env", "model") for each in episodes] == [
        (t, name, "baseline") for t in wire.tiers
    ]
    episode = Episode(wire.tiers[0], 0)
    rewards = [step.reward for step in episode.rollout("reactive")]
    assert list(map(float, episodes[0]["rewards"].split(","))) == pytest.approx(rewards, abs=0.0051)
    assert (int(episodes[0]["count"]), episodes[0]["score"]) == (len(rewards), f"{episode.grade().score:.4f}")
    assert infer(tmp_path, ENV_BASE_URL=serve(name) + "/")[0].stdout == run.stdout


class OneTrackModel(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        message = {"content": '{"item_id": "bed_main", "x": 17, "y": 9}'}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode())


@pytest.mark.integration
def test_a_model_plays_and_a_fallback_is_not_passed_off_as_its_move(serve, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), OneTrackModel) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        variables = {"API_BASE_URL": f"http://127.0.0.1:{model.server_port}/v1", "MODEL_NAME": "tiny"}
        run, episodes = infer(write_space("caravan", tmp_path), ENV_BASE_URL=serve("caravan"), **variables)
        model.shutdown()
    first, second, _ = episodes[0]["steps"].splitlines()
    action = '{"item_id":"bed_main","x":17,"y":9,"rotation":0}'
    assert first == f"[STEP] step=1 action={action} reward=0.07 done=false error=null"
    assert "error=fallback: no legal reply" in second
    assert (run.returncode, [each["model"] for each in episodes]) == (0, ["tiny"] * 3)
    run, _ = infer(tmp_path, MODEL_NAME="tiny")
    assert run.returncode == 1 and "API_BASE_URL" in run.stderr


def follow_dockerfile(space, home):
    """Runs its commands with `home` in place of the user's. Returns the CMD, and how to run it."""
    variables = {
        name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "PYTHON"))
    }
    variables["PIP_COMPILE"] = "false"  # bytecode for modules that are never imported would double the time
    interpreter = home / "base" / "python"  # stands for the image's
    interpreter.parent.mkdir(parents=True)
    interpreter.symlink_to(Path(sys.executable).resolve())
    variables["PATH"], folder = f"{interpreter.parent}:{os.defpath}", home
    text = (space / "Dockerfile").read_text().replace("/home/user", str(home))
    for word, rest in re.findall(r"^([A-Z]+) (.*)", text, re.MULTILINE):
        if word == "ENV" and not rest.startswith("HOME="):  # pip's settings are in the real one
            name, value = rest.split("=")
            variables[name] = value.replace("$PATH", variables["PATH"])
        elif word == "WORKDIR":
            folder = Path(rest)
        elif word == "COPY":
            assert rest.endswith(" . .")
            shutil.copytree(space, folder)
        elif word == "RUN" and not rest.startswith("useradd"):
            subprocess.run(rest, shell=True, check=True, cwd=folder, env=variables)
    assert word == "CMD"
    return json.loads(rest), {"cwd": folder, "env": variables}


@pytest.mark.integration
@pytest.mark.release
def test_the_dockerfiles_commands_work_in_a_clean_environment(running, tmp_path):
    import httpx

    command, options = follow_dockerfile(write_space("supplymind", tmp_path / "space"), tmp_path / "home")
    command = [{"0.0.0.0": "127.0.0.1", "7860": "0"}.get(word, word) for word in command]
    wire = find_wire("supplymind")
    with running(command, tmp_path / "log", **options) as address, httpx.Client(base_url=address) as client:
        client.timeout = 200
        assert client.get("/openenv/health").is_success and "controls.build" in client.get("/ui").text
        client.post("/reset", json={"task_id": wire.tiers[0]})
        for policy in wire.public_policies():
            assert client.post("/ui/advice", params={"policy": policy}).is_success
        with closing(RemoteEpisode(address, wire, wire.tiers[0], 0)) as episode:
            assert episode.step({}) == Episode(wire.tiers[0], 0).step({})
        client.post("/reset", json={"task_id": wire.tiers[0], "pool_name": "train"})
        while not (reply := client.post("/step", json={}).json())["done"]:
            pass
        assert "episode_summary" in reply["info"]
    assert "compiling" not in (tmp_path / "log").read_text()
    shutil.rmtree(tmp_path / "home")  # a gigabyte, which pytest would keep
