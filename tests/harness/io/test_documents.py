import pytest

from supplymind.harness.errors import ScenarioError
from supplymind.harness.io import documents

ALIAS_BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [("a.yaml", "name: café\r\nsize: 1e3\r\n"), ("a.JSON", '{\r\n\t"name": "café", "size": 1e3}')],
)
def test_a_file_reads_alike_however_it_was_saved(tmp_path, encoding, name, text):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert documents.read_mapping(tmp_path / name) == {"name": "café", "size": 1000}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "```yaml\r\nurl: //a/*b,]\r\nsizes:\u00a0[1, 2]\r\n```\r\n"),
        ("a.json", '\n```\n{"url": "//a/*b,]",\u00a0"sizes": [1, 2]}\n```'),
        ("a.json", '// a "note\r{"url": "//a/*b,]", /* [\n*/ "sizes": [1, 2,], // the last\n}'),
    ],
)
def test_fences_comments_and_trailing_commas_are_passed_over(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert documents.read_mapping(tmp_path / name) == {"url": "//a/*b,]", "sizes": [1, 2]}


def test_yaml_keeps_names_as_they_are_written(tmp_path):
    (tmp_path / "a.yaml").write_text(
        "a: &a {007: 010, 1: NO, x: 1}\nb: {<<: *a, x: [1:30, 2025-01-02, -.5, true]}"
    )
    merged = documents.read_mapping(tmp_path / "a.yaml")["b"]
    assert merged == {"007": "010", "1": "NO", "x": ["1:30", "2025-01-02", -0.5, True]}


BAD_FILES = {
    "twice.yaml": ("a: 1\na: 2", "line 2: 'a' is given twice"),
    "twice.json": ('{"a": 1, \n"a": 2}', "line 2: 'a' is given twice"),
    "broken.yaml": ("a: 1\nb: c: d", "line 2"),
    "empty.yaml": ("", "the file is empty"),
    "open_fence.yaml": ("```yaml\na: 1", "line 1"),
    "fenced.yaml": ("\n```yaml\na: 1\na: 2\n```", "line 4: 'a' is given twice"),
    "two.yaml": ("a: 1\n---\nb: 2", "line 2: expected a single document"),
    "list.json": ("[1]", "expected named fields"),
    "python.yaml": ("a: !!python/name:os.getcwd", "could not determine a constructor"),
    "deep.yaml": ("[" * 100 + "]" * 100, "nested deeper"),
    "deep.json": ("[" * 100_000, "nested deeper"),
    "circle.yaml": ("a: &a [*a]", "line 1: .a must come after"),
    "tabs.yaml": ("a:\n\tb: 1", "line 2: .*not tabs"),
    "quotes.json": ("/* a\nb */ {\n'a': 1}", "line 3: .*double quotes"),
    "gap.json": ('{"a": [1,, 2]}', "line 1: Expecting value"),
    "parted.json": ('{"a": 1/**/2}', "line 1: Expecting"),
    "aliases.yaml": (ALIAS_BOMB, "with aliases expanded"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_refused(tmp_path, name):
    text, message = BAD_FILES[name]
    (tmp_path / name).write_text(text)
    with pytest.raises(ScenarioError, match=f"{name}: .*{message}"):
        documents.read_mapping(tmp_path / name)


def test_a_missing_or_huge_file_is_refused(tmp_path):
    with pytest.raises(ScenarioError, match="No such file"):
        documents.read_mapping(tmp_path / "a.yaml")
    with (tmp_path / "a.yaml").open("wb") as file:
        file.truncate(documents.MOST_BYTES + 1)
    with pytest.raises(ScenarioError, match="limit of 16 MB"):
        documents.read_mapping(tmp_path / "a.yaml")
