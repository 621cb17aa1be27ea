"""Times a new process with an empty cache, and a later one, beside another checkout's."""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from urllib.error import URLError

from timing import heading, row

TASK = "scarcity_negotiation"
# An orchestrator like the README's. The only names used here are released ones.
POLICY = """
def orchestrate(obs):
    sku = "insulin_pack" if "insulin_pack" in obs.rules.skus else next(iter(obs.rules.skus))
    stock = {name: site.stock[sku] for name, site in obs.warehouses.items()}
    needy, *_, giver = sorted(stock, key=lambda name: stock[name].units - stock[name].reported_waiting)
    units = min(stock[needy].reported_waiting, stock[giver].units // 2, int(obs.budget // 6), 5)
    ask = {"from_warehouse": giver, "to_warehouse": needy, "sku": sku, "units": units}
    return {"inventory_transfers": [ask | {"compensation": 6.0 * units}] if units else []}
"""


class Machine:
    """A checkout on a machine that has never run it."""

    def __init__(self, checkout: Path, folder: Path) -> None:
        self.checkout, self.folder, self.programs = checkout, folder, checkout / ".venv/bin"
        (folder / "mine.py").write_text(POLICY)
        ours = ("SUPPLYMIND_", "NUMBA_", "PYTHONDONTWRITEBYTECODE")
        self.variables = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.variables["SUPPLYMIND_CACHE_DIR"] = str(folder / "cache")

    def start(self, *command: str | Path) -> subprocess.Popen[bytes]:
        with (self.folder / "log").open("w") as log:
            return subprocess.Popen(command, cwd=self.folder, env=self.variables, stdout=log, stderr=log)

    def run(self, *command: str | Path) -> None:
        if self.start(*command).wait():
            sys.exit(f"This failed in {self.checkout}:\n{(self.folder / 'log').read_text()}")


Case = Callable[[Machine], None]


def python(code: str) -> Case:
    code = f"import supplymind\nfrom mine import orchestrate\n{code}"
    return lambda machine: machine.run(machine.programs / "python", "-c", code)


def command(arguments: str) -> Case:
    return lambda machine: machine.run(machine.programs / "supplymind", *arguments.split())


def episode(task: str) -> Case:
    return python(f"supplymind.Episode({task!r}).play(orchestrate).grade()")


def gymnasium_steps(make: str, steps: int) -> Case:
    return python(
        f"import gymnasium\nenv = gymnasium.{make}\nenv.reset(seed=0)\naction = env.action_space.sample()\n"
        f"for _ in range({steps}): env.step(action)"
    )


def server(machine: Machine) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def post(route: str) -> None:
        headers = {"Content-Type": "application/json"}
        direct.open(urllib.request.Request(f"http://127.0.0.1:{port}/{route}", b"{}", headers)).close()

    process = machine.start(machine.programs / "supplymind", "serve", "supplymind", "--port", str(port))
    try:
        while process.poll() is None:
            try:
                post("reset?seed=0")
                return post("step")
            except URLError as error:
                if not isinstance(error.reason, ConnectionRefusedError):
                    raise
                time.sleep(0.05)
        sys.exit(f"The server of {machine.checkout} did not start:\n{(machine.folder / 'log').read_text()}")
    finally:
        process.kill()
        process.wait()


def make_test(machine: Machine) -> None:
    machine.run("make", "-C", machine.checkout, "--old-file=.venv/installed", "test")


CASES: dict[str, Case] = {
    "`Episode`": episode(TASK),
    "`Episode` of `open_bargaining`": episode("open_bargaining"),
    "`Episode` of `national_network`": episode("national_network"),
    "`run hidden_motives`": command("run hidden_motives --policy mine.py:orchestrate"),
    "`testing.check_policy`": python(
        f"import supplymind.testing\nsupplymind.testing.check_policy(orchestrate, {TASK!r}, episodes=1)"
    ),
    "a step of `parallel_env`": python(
        "env = supplymind.parallel_env()\nenv.reset(seed=0)\n"
        "env.step({agent: env.action_space(agent).sample() for agent in env.agents})"
    ),
    "a step of the Gymnasium env": gymnasium_steps("make('SupplyMind-v0')", 1),
    "a step of the server": server,
    "`make demo`": command(f"run {TASK} --policy adaptive --ladder"),
    "the README's example": python(
        f"print(supplymind.evaluate([orchestrate, 'noop', 'reactive'], {TASK!r}, episodes=20))"
    ),
    "200 episodes by `evaluate`": python(f"supplymind.evaluate(orchestrate, {TASK!r}, episodes=200)"),
    "200 episodes in a loop": python(
        f"for seed in range(200): supplymind.Episode({TASK!r}, seed).play(orchestrate).grade()"
    ),
    "300 steps of a batch of 1024": gymnasium_steps("make_vec('SupplyMind-v0', 1024)", 300),
    "training": python(
        "import tempfile\nfrom supplymind.harness.commands.cli import main\n"
        "with tempfile.TemporaryDirectory(dir='.') as folder:\n"
        f"    main(['train', {TASK!r}, '--steps', '8000', '--checkpoints', '1', '--out', folder])"
    ),
}
ON_REQUEST: dict[str, Case] = {"`make test`": make_test}


def seconds(case: Case, machine: Machine) -> tuple[float, float]:
    """By the clock, and of CPU in the process and all that it starts."""
    before = os.times()
    case(machine)
    after = os.times()
    return after.elapsed - before.elapsed, sum(after[2:4]) - sum(before[2:4])


def first_and_later(case: Case, checkout: Path) -> list[tuple[float, float]]:
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(checkout, Path(folder))
        return [seconds(case, machine) for _ in range(2)]


def compare(other: Path, cases: dict[str, Case]) -> None:
    checkouts = Path(__file__).resolve().parents[1], other.resolve()
    for checkout in checkouts:  # as pip does when it installs
        packages = [checkout / name for name in ("supplymind", "agents", "fleetmind", "caravan")]
        subprocess.run([checkout / ".venv/bin/python", "-m", "compileall", "-q", *packages], check=True)
    print("Seconds by the clock, and of CPU in brackets.")
    heading(
        "a new process", "empty cache", "the other", "times as fast", "later", "the other", "times as fast"
    )
    for name, case in cases.items():
        cells = []
        for ours, theirs in zip(*(first_and_later(case, checkout) for checkout in checkouts), strict=True):
            ratios = theirs[0] / ours[0], theirs[1] / ours[1]
            cells += [f"{clock:.1f} ({cpu:.1f})" for clock, cpu in (ours, theirs)]
            cells.append(f"{ratios[0]:.2f} ({ratios[1]:.2f})")
        row(name, *cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="its folder, in which `make demo` has made a .venv")
    parser.add_argument("words", nargs="*", help='only the cases that hold one; "make test" runs only so')
    options, known = parser.parse_args(), CASES | ON_REQUEST
    if not (options.checkout / ".venv/bin/python").exists():
        parser.error(f"there is no {options.checkout / '.venv'}: run `make demo` in that checkout")
    if unknown := [word for word in options.words if not any(word in name for name in known)]:
        parser.error(f"no case's name holds {unknown[0]!r}. The cases: {'; '.join(known)}")
    chosen = {name: case for name, case in known.items() if any(word in name for word in options.words)}
    compare(options.checkout, chosen or CASES)
