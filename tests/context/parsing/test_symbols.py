import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.context.parsing import symbols as outline
from forge_tui.context.parsing.grammars import GRAMMARS
from forge_tui.context.parsing.import_resolver import ImportResolver, last_names
from forge_tui.context.parsing.symbols import parse_symbols, reference_lines


def modules_of(paths):
    return ImportResolver(lambda name: [path for path in paths if name in last_names(path)])


# Source, its symbols, its imports. The last line calls `area` once, beside a comment that only mentions it.
SAMPLES = {
    "py": (
        "import os.path as p\nfrom . import a, b\nPI = 3\nclass Shape:\n    def area(self): x = 1\n# area\ns.area()",
        "PI Shape Shape.area",
        "os.path .a .b",
    ),
    "js": (
        "import a from './a'\nrequire('b')\nclass Shape { area() {} }\nconst make = () => 1\n// area\ns.area()",
        "Shape Shape.area make",
        "./a b",
    ),
    "ts": (
        "export * from '../a'\ninterface Shape { area(): number }\nexport const make = () => 1\n// area\ns.area()",
        "Shape Shape.area make",
        "../a",
    ),
    "tsx": ("function View() {}\n// area\nrender(<b>{area()}</b>)", "View", ""),
    "go": (
        'package p\nimport "x.io/m/a"\ntype Shape struct{}\nfunc (s *Shape[T]) area() {}\n// area\nfunc f(){s.area()}',
        "Shape Shape.area f",
        "x.io/m/a",
    ),
    "rs": (
        "mod a;\nuse crate::b::{c, D};\nstruct Shape;\nimpl<T> Shape<T> { fn area() {} }\n// area\nfn f() { s.area() }",
        "Shape Shape Shape.area f",
        "a crate::b.c crate::b.D",
    ),
    "java": (
        "import a.b.C;\nclass Shape { int side; int area() {}\n// area\nvoid f() { area(); } }",
        "Shape Shape.side Shape.area Shape.f",
        "a.b.C",
    ),
    "cs": (
        "using A.B;\nnamespace N; class Shape { int Side { get; } int area() {}\n// area\nvoid F() { area(); } }",
        "Shape Shape.Side Shape.area Shape.F",
        "A.B",
    ),
    "c": (
        '#include "a/b.h"\n#define PI 3\nstruct shape { int x; };\nchar **area() {}\n// area\nvoid f() { area(); }',
        "PI shape area f",
        "a/b.h",
    ),
    "cpp": (
        "#include <a.h>\nclass Shape { void f() {} };\nint &n::Shape<T>::area() {}\n// area\nvoid g() { s.area(); }",
        "Shape Shape.f Shape.area g",
        "a.h",
    ),
    "rb": (
        "require_relative 'a/b'\nclass Geo::Shape\n  def area; end\n  def self.flat?; end\nend\n# area\ns.area",
        "Geo.Shape Shape.area Shape.flat?",
        "a/b",
    ),
    "php": (
        "<?php use A\\B;\nclass Shape { const PI = 3; function area() {} }\n// area\n$s->area();",
        "Shape Shape.PI Shape.area",
        "A\\B",
    ),
    "kt": ("import a.B\nclass Shape {\n  fun area() {}\n}\n// area\nfun f() { s.area() }", "Shape Shape.area f", "a.B"),
}


@pytest.mark.parametrize("suffix", SAMPLES)
def test_each_language_gives_symbols_imports_and_references(suffix):
    source, names, imports = SAMPLES[suffix]
    last = source.count("\n") + 1
    for saved in (source.encode(), b"\xef\xbb\xbf" + source.replace("\n", "\r\n").encode()):
        symbols, found = parse_symbols(suffix, saved)
        assert ([symbol.full_name for symbol in symbols], found) == (names.split(), imports.split())
        assert [line for line in reference_lines(suffix, saved, "area") if line >= last - 1] == [last]


@given(st.sampled_from(sorted(SAMPLES)), st.integers(0, 120), st.binary(max_size=30))
def test_damaged_code_gives_symbols_that_lie_in_the_file(suffix, cut, noise):
    source = SAMPLES[suffix][0].encode()
    source = source[:cut] + noise + source[cut + 5 :]
    for symbol in parse_symbols(suffix, source)[0]:
        assert symbol.name and 1 <= symbol.line <= symbol.last_line <= source.count(b"\n") + 1


def test_a_file_that_is_one_long_syntax_error_is_given_up_on(monkeypatch):
    monkeypatch.setattr(outline, "_QUERY_SECONDS", 0.01)
    assert parse_symbols("py", b"(\n" * 150_000) == ([], [])


def test_every_grammar_has_a_sample():
    assert {GRAMMARS[suffix] for suffix in SAMPLES} == set(GRAMMARS.values())


@pytest.mark.parametrize(
    ("importer", "spelled", "meant", "decoy"),
    [
        ("src/app/a.py", "app.db.Table", "src/app/db/__init__.py", "other/db.py"),
        ("app/x/a.py", "..util.tidy", "app/util.py", "app/x/util.py"),
        ("a.py", ".b", "b.py", "x/b.py"),
        ("app/a.py", "json", "", "app/formats/json.py"),
        ("web/a/b.ts", "../lib/c.js", "web/lib/c.ts", "old/web/lib/c.ts"),
        ("web/a.js", "./user.service", "web/user.service.ts", "web/user.ts"),
        ("cmd/main.go", "x.io/m/store/sql", "store/sql/open.go", "store/sql/open_test.go"),
        ("two/src/a.rs", "crate::net::Socket", "two/src/net/mod.rs", "one/src/net/mod.rs"),
        ("src/o/A.java", "o.util.B", "src/o/util/B.java", "src/o/B.java"),
        ("App/A.cs", "App.Data", "App/Data/Row.cs", "Web/Data/Row.cs"),
        ("src/a.c", "list.h", "include/list.h", "src/list.c"),
        ("lib/a.rb", "gem/b", "lib/gem/b.rb", "lib/b.rb"),
    ],
)
def test_imports_lead_to_the_file_that_is_meant(importer, spelled, meant, decoy):
    modules = modules_of(list(filter(None, [importer, meant, decoy])))
    assert modules.imported(importer, [spelled]) == {meant} - {""}


@given(st.sampled_from(sorted(SAMPLES)), st.text("./:\\@ab", max_size=8))
def test_any_import_leads_into_the_repository_or_nowhere(suffix, spelled):
    paths = ["a.py", "a/b.go", "b/index.js", "index.js"]
    assert modules_of(paths).imported(f"a/c.{suffix}", [spelled]) <= set(paths)
