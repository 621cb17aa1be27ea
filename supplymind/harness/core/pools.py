"""Which case a public seed leads to."""

import hashlib
import hmac
import json
import operator
import os
import secrets
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel, ValidationError

from supplymind.harness.core.grading import Anchors
from supplymind.harness.core.rng import MASK, mix
from supplymind.harness.errors import UsageError, brief, check_format_version, describe, unknown
from supplymind.harness.io.atomic import replace_file

POOLS = ("train", "eval", "test")
FRESH = "fresh"  # for grading alone: see fresh.py
EVERY_POOL = (*POOLS, FRESH)
KEY_VARIABLE = "SUPPLYMIND_KEY"
BANK_FORMAT = 1


class Case(NamedTuple):
    seed: int  # what the generator is given
    anchors: Anchors | None = None  # where a bank stores them


class Bank(BaseModel):
    """A task's curated cases, each as (seed, baseline, reference)."""

    format_version: int = BANK_FORMAT
    scenario_fingerprint: str
    pools: dict[str, list[tuple[int, float, float]]]

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            stored = json.loads(path.read_bytes())
            if isinstance(stored, dict):
                check_format_version(stored.get("format_version"), BANK_FORMAT)
            return cls.model_validate(stored)
        except UsageError as error:
            raise UsageError(f"{path}: {error}") from None
        except ValueError as error:
            fault = describe(error) if isinstance(error, ValidationError) else error
            raise UsageError(f"{path} is damaged ({fault}): delete it, and run supplymind banks") from None

    def case(self, pool: str, seed: int) -> Case:
        case_seed, baseline, reference = self.pools[pool][seed % len(self.pools[pool])]
        return Case(case_seed, Anchors(baseline, reference))

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, self.model_dump_json().replace("],[", "],\n[") + "\n")


def check_pool(pool: str) -> str:
    if pool == FRESH:
        raise UsageError(
            f"the pool {FRESH} is for Episode, evaluate and the server. Here use {', '.join(POOLS)}"
        )
    if pool not in POOLS:
        raise UsageError(unknown("pool", pool, EVERY_POOL))
    return pool


def check_seed(seed: int | None) -> int:
    """The seed as a plain integer; None picks one at random."""
    if seed is None:
        return secrets.randbits(32)
    if isinstance(seed, bool) or not hasattr(seed, "__index__") or not 0 <= operator.index(seed) <= MASK:
        raise UsageError(f"seed must be a whole number from 0 to 2**64 - 1, not {brief(seed)}")
    return operator.index(seed)


def uncurated_seed(pool: str, seed: int) -> int:
    """The top two bits name the pool, so no two pools share a case."""
    return POOLS.index(pool) << 62 | mix(seed) >> 2


def host_key(given: str | None = None) -> str | None:
    if not isinstance(given, str | None):
        raise UsageError("key must be text")
    return given or os.environ.get(KEY_VARIABLE) or None


def keyed_seed(key: str, pool: str, seed: int) -> int:
    digest = hmac.digest(key.encode(), f"{pool}:{seed}".encode(), hashlib.sha256)
    return int.from_bytes(digest[:8], "big")


def following_seed(pool: str, seed: int) -> int:
    """The seed of an unseeded reset. Banks are walked in order; in `train`, neighbours must not meet."""
    return mix(seed) if pool == "train" else (seed + 1) & MASK
