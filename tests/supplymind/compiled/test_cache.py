"""The disk cache, on a tiny package that compiles in a moment, and on the engine itself."""

import linecache
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path

import pytest
from filelock import FileLock

import supplymind
from supplymind.compiled.cache import _digest_of_sources

NOTICE = "SupplyMind is compiling"
RULE = "from supplymind.compiled.functions import rule\n@rule\ndef rate(x):\n    return {}\n"
ENTRY = """
from supplymind.compiled.functions import entry
from shop import (
    rules,
)
@entry
def total(x):
    return rules.rate(x)
"""


def python(folder, code, **variables):
    done = subprocess.run(
        [sys.executable, "-B", "-c", code],
        cwd=folder,
        env=os.environ | {name: str(value) for name, value in variables.items()},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), done.stderr


@pytest.fixture
def shop(tmp_path, monkeypatch, capsys):
    """Imports the package afresh, as a new process would, and says if that took a compilation."""
    (tmp_path / "site/shop").mkdir(parents=True)
    (tmp_path / "site/shop/__init__.py").touch()
    (tmp_path / "site/shop/entry.py").write_text(ENTRY)
    (tmp_path / "site/shop/rules.py").write_text(RULE.format("2 * x"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("SUPPLYMIND_COMPILE", "always")

    def total(x=5, cache="cache", site="site"):
        _digest_of_sources.cache_clear()
        linecache.clearcache()
        with monkeypatch.context() as patch:
            patch.syspath_prepend(tmp_path / site)
            patch.setenv("SUPPLYMIND_CACHE_DIR", str(tmp_path / cache))
            try:
                result = import_module("shop.entry").total(x)
            finally:
                for name in "shop", "shop.entry", "shop.rules":
                    del sys.modules[name]
        total.said = capsys.readouterr().err
        return result, NOTICE in total.said

    return total


def test_code_is_compiled_once_and_anew_when_a_rule_in_another_file_changes(shop, tmp_path):
    assert [shop(), shop()] == [(10, True), (10, False)]
    rules = tmp_path / "site/shop/rules.py"
    times = rules.stat()
    rules.write_text(RULE.format("3 * x"))
    os.utime(rules, ns=(times.st_atime_ns, times.st_mtime_ns))  # the same size and time, as after an unpack
    assert shop() == (15, True)


def test_each_signature_has_its_own_code(shop):
    assert [shop(5), shop(0.25), shop(5), shop(0.25)] == [(10, True), (0.5, True), (10, False), (0.5, False)]


def test_checkouts_with_the_same_sources_share_their_code(shop, tmp_path):
    shutil.copytree(tmp_path / "site", tmp_path / "elsewhere", copy_function=shutil.copy)
    assert [shop(), shop(site="elsewhere")] == [(10, True), (10, False)]


def test_without_a_writable_cache_it_compiles_and_says_what_to_do(shop, tmp_path):
    (tmp_path / "a file").touch()
    assert shop(cache="a file/cache") == (10, True)
    assert "Set SUPPLYMIND_CACHE_DIR" in shop.said


DAMAGE = {
    "empty": lambda data: b"",
    "cut short": lambda data: data[:40],
    "its last byte lost": lambda data: data[:-1],
    "zeroed in the middle": lambda data: (data[: len(data) // 2] + bytes(4096)).ljust(len(data), b"\0"),
    "a hole": lambda data: data[:500] + bytes(512) + data[1012:],
    "one bit flipped": lambda data: data[:900] + bytes([data[900] ^ 4]) + data[901:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_compiled_anew(shop, tmp_path, damage):
    shop()
    (file,) = (tmp_path / "cache").glob("*.nbc")
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert [shop(), shop()] == [(10, True), (10, False)]


def test_a_file_that_cannot_be_written_costs_only_a_compilation(shop, tmp_path):
    shop()
    (file,) = (tmp_path / "cache").glob("*.nbc")
    file.unlink()
    (file / "in the way").mkdir(parents=True)
    assert [shop(), shop()] == [(10, True), (10, True)]
    assert {path.suffix for path in (tmp_path / "cache").iterdir()} <= {".nbc", ".lock"}


def test_of_processes_that_start_together_one_compiles(shop, tmp_path):
    code = "from shop.entry import total; print(total(5))"
    with ThreadPoolExecutor() as threads:
        start = partial(python, tmp_path / "site", SUPPLYMIND_CACHE_DIR=tmp_path / "cache")
        runs = list(threads.map(start, [code] * 2))
    assert sorted((out, NOTICE in err) for out, err in runs) == [("10", False), ("10", True)]


def test_a_process_that_never_finishes_compiling_holds_nobody_up_for_long(shop, tmp_path, monkeypatch):
    monkeypatch.setattr("supplymind.compiled.cache.LONGEST_WAIT", 0.05)
    shop()
    (file,) = (tmp_path / "cache").glob("*.nbc")
    file.unlink()
    with ThreadPoolExecutor(1) as other:
        lock = FileLock(file.with_suffix(".lock"))
        other.submit(lock.acquire).result()
        assert shop() == (10, True)
        other.submit(lock.release).result()


@pytest.mark.integration
def test_the_engine_runs_from_a_read_only_folder_and_compiles_once(tmp_path):
    """Root ignores permissions, so it also checks that nothing there was written."""
    site = tmp_path / "site"
    shutil.copytree(
        Path(supplymind.__file__).parent, site / "supplymind", ignore=shutil.ignore_patterns("__pycache__")
    )
    files = sorted(site.rglob("*"))
    code = "import supplymind as s; print(s.__file__, s.Episode('scarcity_negotiation').play('noop').done)"
    for path in files:
        path.chmod(0o555)
    try:
        variables = {"XDG_CACHE_HOME": tmp_path, "SUPPLYMIND_CACHE_DIR": ""}
        runs = [
            python(site, code, SUPPLYMIND_COMPILE=mode, **variables) for mode in ("auto", "always", "always")
        ]
    finally:
        for path in files:
            path.chmod(0o755)
    assert {out for out, _ in runs} == {f"{site / 'supplymind/__init__.py'} True"}
    assert [NOTICE in err for _, err in runs] == [False, True, False]
    assert sorted(site.rglob("*")) == files
