"""Which case a public seed leads to."""

import hashlib
import hmac
import operator
import os
import secrets
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from supplymind.harness.errors import UsageError, brief, unknown
from supplymind.harness.grading import Anchors
from supplymind.harness.rng import MASK, mix

POOLS = ("train", "eval", "test")
KEY_VARIABLE = "SUPPLYMIND_KEY"


class Case(NamedTuple):
    seed: int  # what the generator is given
    anchors: Anchors | None = None  # where a bank stores them


class Bank(BaseModel):
    """A task's curated cases, each as (seed, baseline, reference)."""

    format_version: Literal[1] = 1
    scenario_fingerprint: str
    pools: dict[str, list[tuple[int, float, float]]]

    def case(self, pool: str, seed: int) -> Case:
        case_seed, baseline, reference = self.pools[pool][seed % len(self.pools[pool])]
        return Case(case_seed, Anchors(baseline, reference))

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".tmp")  # so that no reader ever finds half a bank
        draft.write_text(self.model_dump_json().replace("],[", "],\n[") + "\n", encoding="utf-8")
        draft.replace(path)


def check_pool(pool: str) -> str:
    if pool not in POOLS:
        raise UsageError(unknown("pool", pool, POOLS))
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


def host_key() -> str | None:
    return os.environ.get(KEY_VARIABLE) or None


def keyed_seed(key: str, pool: str, seed: int) -> int:
    digest = hmac.digest(key.encode(), f"{pool}:{seed}".encode(), hashlib.sha256)
    return int.from_bytes(digest[:8], "big")


def following_seed(pool: str, seed: int) -> int:
    """The seed of an unseeded reset. Banks are walked in order; in `train`, neighbours must not meet."""
    return mix(seed) if pool == "train" else (seed + 1) & MASK
