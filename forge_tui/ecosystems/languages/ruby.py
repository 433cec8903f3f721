"""Ruby: RSpec and Minitest, with Bundler, Rake or Rails."""

from forge_tui.ecosystems.ecosystem import Ecosystem


class Ruby(Ecosystem):
    suffixes = (".rb", ".rake")
    test_files = r"(?:[^/]+_(?:spec|test)|(?:test|spec)/(?:.+/)?(?:test|spec)_(?!helper)[^/]+)\.rb"
    runner_config = r"\.rspec|Rakefile|\.rubocop(?:_todo)?\.yml|\.standard\.yml|\.simplecov"
    dependency_lists = r"Gemfile|[^/]+\.gemspec"
