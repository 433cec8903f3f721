"""The parts of a home that toolchains need. Calls block, and paths are given as spelled, links and all."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_BASES = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "XDG_CACHE_HOME": ".cache",
    "CARGO_HOME": ".cargo",
    "GRADLE_USER_HOME": ".gradle",
    "GOPATH": "go",
}
# Downloads that tests read and cannot fetch again from inside the sandbox.
DOWNLOAD_CACHES = (
    *("ms-playwright", "puppeteer", "Cypress", "node", "node-gyp", "torch", "huggingface/hub", "huggingface/datasets"),
    *("pypoetry/virtualenvs", "pre-commit", "deno", "coursier", "Coursier"),
)
# By the folder that holds them: one of `_BASES`, or a path from HOME. None of these is where a tool keeps credentials.
_KNOWN = {
    "": (
        *(".pyenv", ".nvm", ".rustup", ".asdf", ".rbenv", ".nodenv", ".goenv", ".jenv", ".plenv", ".rvm", ".fnm"),
        *(".volta", ".sdkman/candidates", ".jdks", ".ghcup", ".opam", ".rye/py", ".bun/install", ".pnpm-store", "sdk"),
        *(".m2/repository", ".m2/wrapper", ".m2/toolchains.xml", ".ivy2/cache", ".sbt/boot", ".nuget/packages"),
        *(".gem/ruby", ".yarn/berry/cache", ".pub-cache/hosted", ".mix/archives", ".hex/packages", ".local/lib"),
        *(".conda/envs", ".conda/environments.txt", ".virtualenvs", ".nix-profile"),
        *(".tool-versions", ".python-version", ".nvmrc", ".node-version", ".ruby-version", ".editorconfig"),
    ),
    "CARGO_HOME": ("bin", "registry", "git", "env"),
    "GRADLE_USER_HOME": ("caches", "wrapper", "jdks", "native"),
    "GOPATH": ("bin", "pkg"),
    "XDG_CONFIG_HOME": ("git/ignore", "git/attributes"),
    "XDG_DATA_HOME": ("uv/python", "uv/tools", "mise", "fnm", "pnpm", "pipx/venvs", "virtualenvs", "hatch", "gem/ruby"),
    "XDG_STATE_HOME": ("mise/trusted-configs",),
    "XDG_CACHE_HOME": DOWNLOAD_CACHES,
    "Library": ("Python", "pnpm", "Java", "Android/sdk", "Developer/Toolchains", "Application Support/fnm"),
    "Library/Caches": DOWNLOAD_CACHES,
}
_LINKED_VERSIONS = (".pyenv/versions", ".rustup/toolchains")  # Where people link to what they built themselves.
# Each names a toolchain, or folders of code.
_LOCATIONS = (
    *("PYENV_ROOT", "NVM_DIR", "RUSTUP_HOME", "ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR", "VOLTA_HOME", "FNM_DIR"),
    *("RBENV_ROOT", "GEM_HOME", "GEM_PATH", "PNPM_HOME", "COREPACK_HOME", "UV_PYTHON_INSTALL_DIR", "CONDA_PREFIX"),
    *("VIRTUAL_ENV", "JAVA_HOME", "MAVEN_HOME", "M2_HOME", "ANDROID_HOME", "DOTNET_ROOT", "GOROOT", "GOMODCACHE"),
    *("PLAYWRIGHT_BROWSERS_PATH", "PYTHONPATH", "NODE_PATH", "CLASSPATH", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH"),
    *("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"),
)
_GENERAL = (".local", "Library", "Library/Application Support", "Library/Caches", "Documents", "Desktop", "Downloads")
_SYSTEM_PATH = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")
_PROGRAM_FOLDERS = ("bin", "sbin", "condabin", "shims")
# A folder with one of these is an installation and nothing else: a venv, conda, a JDK, Go or Homebrew.
_MARKERS = ("pyvenv.cfg", "conda-meta", "lib/jrt-fs.jar", "pkg/tool", "Cellar")
_LIBRARIES = ("lib", "lib64", "libexec")
_SUPPORT = ("include", "share", "boot", "conf")
_QUOTED_PATH = re.compile(r"""['"](/[^'"\n]+)['"]""")


def base_folder(variable: str) -> Path:
    """Returns where one of `_BASES` is, by its variable or by default."""
    return next(iter(paths_in_variables(variable)), Path.home() / _BASES[variable])


def personal_folders() -> list[Path]:
    """Returns the folders that belong to a home even when a variable moves them out of it."""
    return [base_folder(variable) for variable in _BASES if variable != "GOPATH"]


def general_folders() -> set[Path]:
    """Returns the real paths of folders that hold all sorts of things, and so are never shown whole."""
    folders = [Path.home(), *map(base_folder, _BASES), *(Path.home() / name for name in _GENERAL)]
    return {Path(os.path.realpath(folder)) for folder in folders}


def paths_in_variables(*variables: str) -> list[Path]:
    parts = (part for name in variables for part in os.environ.get(name, "").split(os.pathsep))
    return [Path(part) for part in parts if part.startswith("/")]


def known_toolchain_paths() -> Iterator[Path]:
    """Yields where version managers and package caches are, whether or not they exist."""
    for base, names in _KNOWN.items():
        folder = base_folder(base) if base in _BASES else Path.home() / base
        if folder.is_dir():
            yield from (folder / name for name in names)
    yield from paths_in_variables(*_LOCATIONS)
    for name in _LINKED_VERSIONS:
        yield from (link for link, _ in _links_in(Path.home() / name))


class ToolchainFinder:
    """Finds what programs need beside themselves. Each folder is looked at once."""

    def __init__(self) -> None:
        self.found: set[Path] = set()
        self._general = general_folders()
        self._seen: set[Path] = set()

    def add_path_entry(self, folder: Path, *, is_hidden: bool) -> None:
        """Adds a folder of PATH and the programs that it links to. Many installers put only a link there."""
        if str(folder) in _SYSTEM_PATH:
            return
        self._add_folder_of_programs(folder)
        for link, target in _links_in(folder):
            # Homebrew has a thousand relative links, none of which leads into a home.
            leads_away = target.startswith("/") or (is_hidden and "/" in target)
            if leads_away and os.access(link, os.X_OK) and link.is_file():
                self.add_program(link)

    def add_linked_packages(self, node_modules: Path) -> None:
        """Adds what `npm link` and `file:` dependencies lead to."""
        for folder in (node_modules, *node_modules.glob("@*")):
            self.found.update(link for link, target in _links_in(folder) if ".pnpm/" not in target)

    def add_program(self, program: Path) -> None:
        real = Path(os.path.realpath(program))
        self.found.add(program)
        self._add_folder_of_programs(program.parent)
        # A script in a dotfiles repository or another project brings none of its neighbours.
        if real.parent.name in _PROGRAM_FOLDERS:
            self._add_folder_of_programs(real.parent)
        self.found.update([above for above in real.parents if above.name == "node_modules"][-1:])

    def _add_folder_of_programs(self, folder: Path) -> None:
        if folder in self._seen:
            return
        self._seen.add(folder)
        self.found.add(folder)
        if folder.name == ".bin":
            self.found.add(folder.parent)
        elif folder.name == "shims" and _has(folder.parent, "versions", "installs"):
            self.found.add(folder.parent)  # A version manager.
        elif folder.name in _PROGRAM_FOLDERS:
            self._add_prefix(folder.parent)

    def _add_prefix(self, prefix: Path) -> None:
        if _has(prefix, *_MARKERS):
            self.found.add(prefix)
        self.found.update(prefix / name for name in _LIBRARIES)
        is_shared = Path(os.path.realpath(prefix)) in self._general or _has(prefix, ".git")
        if _has(prefix, *_LIBRARIES) and not is_shared:
            self.found.update(prefix / name for name in _SUPPORT)
        if _has(prefix, "pyvenv.cfg"):
            self.add_program(prefix / "bin/python")
            self._add_base_of(prefix)
        with suppress(OSError):
            for site in prefix.glob("lib/python*/site-packages"):
                self.found.update(_editable_sources(site))

    def _add_base_of(self, venv: Path) -> None:
        """Adds a venv's interpreter. A venv that was made with copies has no link to it."""
        with suppress(OSError, UnicodeError):
            for base in re.findall(r"(?m)^home *= *(/.*)$", (venv / "pyvenv.cfg").read_text()):
                self._add_folder_of_programs(Path(base))


def _links_in(folder: Path) -> list[tuple[Path, str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [(Path(entry), os.readlink(entry)) for entry in entries if entry.is_symlink()]  # noqa: PTH115
    return []


def _has(folder: Path, *names: str) -> bool:
    return any(os.access(folder / name, os.F_OK) for name in names)


def _editable_sources(site: Path) -> Iterator[Path]:
    """Yields the folders that editable installs import from."""
    for file in site.iterdir():
        is_finder = file.name.startswith("__editable__") and file.name.endswith("_finder.py")
        if is_finder or file.name.endswith(".pth"):
            text = os.fsdecode(file.read_bytes())
            for path in [*re.findall(r"(?m)^/.*", text), *_QUOTED_PATH.findall(text)]:
                yield from (Path(path), Path(f"{path}.py"))
