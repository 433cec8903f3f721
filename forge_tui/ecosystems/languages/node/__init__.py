"""JavaScript and TypeScript: Jest, Vitest, Mocha, AVA and node:test, under npm, pnpm, Yarn or Bun."""

import json
from collections.abc import Iterator
from pathlib import Path

from forge_tui.ecosystems.dependencies import Dependency, Installation, Unmet
from forge_tui.ecosystems.ecosystem import AuditTool, Ecosystem
from forge_tui.ecosystems.languages.node.dependencies import read_package_json
from forge_tui.ecosystems.languages.node.detect import node_checks
from forge_tui.ecosystems.languages.node.installed import unmet_packages
from forge_tui.ecosystems.languages.node.lines import JavaScriptSyntax, TypeScriptSyntax
from forge_tui.ecosystems.manifest_formats import ManifestFormat
from forge_tui.ecosystems.project import ProjectFiles
from forge_tui.journal.evidence import Check


class NodeJs(Ecosystem):
    suffixes = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
    test_files = (
        r"(?:[^/]+[-_.](?:tests?|spec|test-d|cy)|tests?"
        r"|(?:__tests__|test)/(?!(?:.*/)?(?:_|(?:helpers?|support|utils?|setup|common)[./])).+)\.[cm]?[jt]sx?"
    )
    runner_config = (
        r"pnpm-workspace\.yaml|(?:turbo|nx|lerna)\.json|biome\.jsonc?|[jt]sconfig[^/]*\.json|setupTests\.[^/]+"
        r"|(?:jest|vitest|vite|babel|eslint|playwright|cypress|karma|ava|node)[.-](?:[^/]+\.)?"
        r"(?:config|conf|setup|workspace)\.[^/]+|\.eslintignore|mocha\.opts|node_modules/.+"
        r"|\.(?:mocharc|eslintrc|babelrc|swcrc|nycrc|c8rc|taprc|npmrc|yarnrc)(?:\.[^/]+)?"
    )
    manifests = r"package\.json"
    manifest_formats = (
        ManifestFormat(
            "package.json",
            json.loads,
            json.dumps,
            "name version description keywords license author contributors repository homepage bugs funding type main "
            "module browser exports imports types typings bin files sideEffects engines overrides resolutions pnpm "
            "workspaces packageManager dependencies devDependencies peerDependencies peerDependenciesMeta "
            "optionalDependencies",
        ),
    )

    runners = r"\b(?:jest|vitest|mocha|ava)\b|\b(?:node|tsx)\b.* --test\b|\b(?:npm|pnpm|yarn|bun)\b(?: \S+){0,3} test\b"
    dependency_readers = ((r"package\.json", read_package_json),)
    installers = (
        ("pnpm-lock.yaml", "pnpm install --no-frozen-lockfile"),
        ("yarn.lock", "yarn install"),
        ("bun.lock", "bun install"),
        ("package-lock.json", "npm install"),
    )
    audit_tools = (
        AuditTool("pnpm-lock.yaml", "pnpm", "pnpm audit"),
        AuditTool(".yarnrc.yml", "yarn", "yarn npm audit"),
        AuditTool("yarn.lock", "yarn", "yarn audit"),
        AuditTool("bun.lock", "bun", "bun audit"),
        AuditTool("package-lock.json", "npm", "npm audit"),
    )
    hooks = Path(__file__).with_name("hooks")
    selecting_runners = r"\b(?:jest|vitest|mocha|react-scripts test)\b|\b(?:node|tsx)\b.* --test\b"

    def checks(self, project: ProjectFiles) -> Iterator[Check]:
        return node_checks(project)

    def unmet(self, file: Path, added: list[Dependency], installed: Installation) -> Iterator[Unmet]:
        return unmet_packages(file, added, installed)

    def line_syntax(self, path: str) -> JavaScriptSyntax | None:
        if path.endswith((".vue", ".svelte")):
            return None
        return TypeScriptSyntax() if path.endswith(("ts", "tsx")) else JavaScriptSyntax()
