"""PHP: PHPUnit and Pest, with Composer."""

import json

from forge_tui.ecosystems.ecosystem import Ecosystem
from forge_tui.ecosystems.manifest_formats import ManifestFormat


class Php(Ecosystem):
    suffixes = (".php",)
    test_files = r"[^/]+Test\.php|[^/]+\.phpt"
    runner_config = r"\.?(?:phpunit|phpstan|psalm|phpcs)(?:\.dist)?\.(?:xml|neon)(?:\.dist)?|phpstan-baseline\.neon"
    manifests = r"composer\.json"
    manifest_formats = (
        ManifestFormat(
            "composer.json",
            json.loads,
            json.dumps,
            "name version description keywords license authors homepage support funding type bin autoload require "
            "require-dev conflict replace provide suggest repositories minimum-stability prefer-stable extra",
        ),
    )
