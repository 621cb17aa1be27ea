import pytest

from supplymind.harness import files
from supplymind.harness.errors import ScenarioError

ALIAS_BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [("a.yaml", "name: café\r\nsize: 1e3\r\n"), ("a.JSON", '{\r\n\t"name": "café", "size": 1e3}')],
)
def test_a_file_reads_alike_however_it_was_saved(tmp_path, encoding, name, text):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert files.read_mapping(tmp_path / name) == {"name": "café", "size": 1000}


BAD_FILES = {
    "twice.yaml": ("a: 1\na: 2", "line 2: 'a' is given twice"),
    "twice.json": ('{"a": 1, "a": 2}', "'a' is given twice"),
    "broken.yaml": ("a: 1\nb: c: d", "line 2"),
    "empty.yaml": ("", "expected named fields"),
    "list.json": ("[1]", "expected named fields"),
    "python.yaml": ("a: !!python/name:os.getcwd", "could not determine a constructor"),
    "deep.yaml": ("[" * 100 + "]" * 100, "nested deeper"),
    "deep.json": ("[" * 100_000, "nested too deeply"),
    "aliases.yaml": (ALIAS_BOMB, "with aliases expanded"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_refused(tmp_path, name):
    text, message = BAD_FILES[name]
    (tmp_path / name).write_text(text)
    with pytest.raises(ScenarioError, match=f"{name}: .*{message}"):
        files.read_mapping(tmp_path / name)


def test_a_missing_or_huge_file_is_refused(tmp_path):
    with pytest.raises(ScenarioError, match="No such file"):
        files.read_mapping(tmp_path / "a.yaml")
    with (tmp_path / "a.yaml").open("wb") as file:
        file.truncate(files.MOST_BYTES + 1)
    with pytest.raises(ScenarioError, match="limit of 16 MB"):
        files.read_mapping(tmp_path / "a.yaml")
