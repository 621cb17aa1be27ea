"""The disk cache, on a tiny package that compiles in a moment, and on the engine itself."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import supplymind
from tests.supplymind.tables import plain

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
        env=os.environ | {"NUMBA_DISABLE_JIT": "0"} | {name: str(value) for name, value in variables.items()},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), done.stderr


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/__init__.py").touch()
    (tmp_path / "shop/entry.py").write_text(ENTRY)
    (tmp_path / "shop/rules.py").write_text(RULE.format("2 * x"))
    return lambda cache: python(
        tmp_path, "from shop.entry import total; print(total(5))", SUPPLYMIND_CACHE_DIR=tmp_path / cache
    )


def test_code_is_compiled_once_and_anew_when_a_rule_in_another_file_changes(shop, tmp_path):
    first, second = shop("cache"), shop("cache")
    rules = tmp_path / "shop/rules.py"
    times = rules.stat()
    rules.write_text(RULE.format("3 * x"))
    os.utime(rules, ns=(times.st_atime_ns, times.st_mtime_ns))  # the same size and time, as after an unpack
    third = shop("cache")
    assert [(out, NOTICE in err) for out, err in (first, second, third)] == [
        ("10", True),
        ("10", False),
        ("15", True),
    ]


def test_without_a_writable_cache_it_compiles_and_says_what_to_do(shop, tmp_path):
    (tmp_path / "a file").touch()
    out, err = shop("a file/cache")
    assert out == "10"
    assert "Set SUPPLYMIND_CACHE_DIR" in err


def test_a_damaged_cache_is_compiled_anew(shop, tmp_path):
    shop("cache")
    for suffix in "nbc", "nbi":
        (file,) = (tmp_path / "cache").rglob(f"*.{suffix}")
        file.write_bytes(file.read_bytes()[:40])
        out, err = shop("cache")
        assert (out, NOTICE in err) == ("10", True)
    assert shop("cache") == ("10", "")


@pytest.mark.skipif(os.environ.get("NUMBA_BOUNDSCHECK") != "1", reason="bounds checking was switched off")
def test_these_tests_run_with_bounds_checking():
    episode = supplymind.Episode(plain())
    episode.game.world.clock["loans"] = len(episode.game.world.loans) + 1
    with pytest.raises(IndexError):
        episode.game.advance()


@pytest.mark.skipif(os.environ.get("NUMBA_BOUNDSCHECK") != "1", reason="bounds checking was switched off")
def test_a_negative_index_is_out_of_bounds():
    """Compiled code does not count from the end, so the tests must notice a rule that tries to."""
    episode = supplymind.Episode(plain())
    episode.game.world.clock["loans"] = 1
    episode.game.world.loans[0] = 1, -1, -1, 1, 5  # drivers, source, target, arrives, returns
    with pytest.raises(IndexError):
        episode.game.advance()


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
        runs = [python(site, code, XDG_CACHE_HOME=tmp_path, SUPPLYMIND_CACHE_DIR="") for _ in range(2)]
    finally:
        for path in files:
            path.chmod(0o755)
    assert {out for out, _ in runs} == {f"{site / 'supplymind/__init__.py'} True"}
    assert [NOTICE in err for _, err in runs] == [True, False]
    assert sorted(site.rglob("*")) == files
