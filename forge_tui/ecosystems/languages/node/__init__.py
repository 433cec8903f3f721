"""JavaScript and TypeScript: Jest, Vitest, Mocha, AVA and node:test, under npm, pnpm, Yarn or Bun."""

import json

from forge_tui.ecosystems.ecosystem import Ecosystem
from forge_tui.ecosystems.manifest_formats import ManifestFormat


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
