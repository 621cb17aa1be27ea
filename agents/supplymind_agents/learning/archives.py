"""NumPy's .npz with a JSON header: how policies and unfinished runs are stored. Nothing is pickled."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from supplymind.harness.errors import UsageError, check_format_version
from supplymind.harness.io.atomic import replace_file
from supplymind_agents.learning.networks import Weights

FORMAT_VERSION = 2  # also stands for the networks, and for the layout of the arrays that they read and write
MOST_BYTES = 2**30  # unpacked
HEADER = "header"


def write_whole(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, content)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def write_archive(path: Path, kind: str, header: dict[str, Any], arrays: Weights) -> None:
    text = json.dumps({"format": f"supplymind {kind}", "format_version": FORMAT_VERSION, **header})
    stream, members = io.BytesIO(), {HEADER: np.frombuffer(text.encode(), np.uint8), **arrays}
    np.savez(stream, **members)
    write_whole(path, stream.getvalue())


def read_archive(path: Path, kind: str) -> tuple[dict[str, Any], Weights]:
    foreign = UsageError(f"{path} is damaged, or is not a {kind} that `supplymind train` saved")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise UsageError(f"{path} unpacks to more than the limit of {MOST_BYTES // 2**20} MB")
        with np.load(path, allow_pickle=False) as members:
            arrays = dict(members)
        header = json.loads(arrays.pop(HEADER).tobytes())
        found, version = header["format"], header["format_version"]
    except UsageError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except Exception:  # a damaged archive can raise almost anything
        raise foreign from None
    if found != f"supplymind {kind}":
        raise foreign
    check_format_version(version, FORMAT_VERSION, path)
    return header, arrays
