"""The shape of the Rust sources."""

import re
import subprocess
from pathlib import Path

import pytest

CRATES = Path(__file__).parents[2] / "crates"
DEFINITION = re.compile(r"^(?:pub(?:\(\w+\))? )?(?:struct|enum|trait|type|const|static|fn) (\w+)", re.MULTILINE)
PATH = re.compile(r"\b(crate|super|self)::((?:\w+::)*)(\{[^;]*\}|\w+)")


def code_of(file):
    """Without comments, and without the tests at its end."""
    return re.sub(r"//.*", "", file.read_text().split("#[cfg(test)]\nmod tests")[0])


def module_of(file, source):
    return () if file.name == "lib.rs" else file.relative_to(source).with_suffix("").parts


def imports_within(source):
    """For each module, the modules that define the names that it takes from its own crate."""
    code = {module_of(file, source): code_of(file) for file in source.rglob("*.rs") if file.name != "main.rs"}
    defined = {module: set(DEFINITION.findall(text)) for module, text in code.items()}

    def homes(scope, name):
        if name in defined.get(scope, ()):
            return [scope]
        if (*scope, name) in code:
            return [(*scope, name)]
        # A re-export of something further down, or a name that the scope itself imports.
        below = [module for module in code if module[: len(scope)] == scope and name in defined[module]]
        return below if len(below) == 1 else []

    imports = {module: set() for module in code}
    for module, text in code.items():
        children = "|".join(other[-1] for other in code if other and other[:-1] == module)
        text = re.sub(rf"(?<![\w:])({children or '$^'})::", r"self::\1::", text)
        for start, middle, names in PATH.findall(text):
            scope = {"crate": (), "super": module[:-1], "self": module}[start] + tuple(middle.split("::")[:-1])
            imports[module].update(home for name in re.findall(r"\w+", names) for home in homes(scope, name))
    return imports


def mutual_imports(source):
    imports = imports_within(source)
    return [(own, other) for own in imports for other in imports[own] if own < other and own in imports[other]]


@pytest.mark.parametrize("crate", sorted(CRATES.iterdir()), ids=lambda crate: crate.name)
def test_no_two_files_import_each_other(crate):
    assert mutual_imports(crate / "src") == []


def test_a_mutual_import_is_seen_through_a_re_export(tmp_path):
    (tmp_path / "lib.rs").write_text("mod a;\nmod b;\npub use a::A;\npub use b::B;\n")
    (tmp_path / "a.rs").write_text("use crate::B;\npub struct A;\n")
    (tmp_path / "b.rs").write_text("pub struct B(crate::a::A);\n")
    assert mutual_imports(tmp_path) == [(("a",), ("b",))]


def test_the_facade_stays_thin():
    assert sum(file.read_text().count("\n") for file in (CRATES / "dynavelo/src").rglob("*.rs")) <= 5000


def test_libraries_name_settings_and_not_flags(binary):
    """Each setting that advice names is an option of some command."""
    libraries = [file for file in CRATES.glob("*/src/**/*.rs") if CRATES / "cli" not in file.parents]
    assert [file for file in libraries if re.search(r"[ \"`]--[a-z]", file.read_text())] == []

    sentences = [(CRATES / "dynavelo/src/error/advice.rs").read_text()]
    sentences += [text for file in libraries for text in re.findall(r'Advice\(\s*"(.*)"', file.read_text())]
    settings = {name for text in sentences for name in re.findall(r"\{([a-z_]+)\}", text)}
    commands = ["prepare", "fit", "forecast", "trajectory"]
    options = "".join(subprocess.check_output([binary, command, "--help"], text=True) for command in commands)
    assert len(settings) > 20
    assert {name for name in settings if f"--{name.replace('_', '-')}" not in options} == set()
