# Judges each pull request with the checks and settings of its base. It needs no secret, so it works for forks too.
# It needs the variable FORGE_TUI_SOURCE (what pip installs).
name: forge-tui guard

on:
  pull_request:
  merge_group:

permissions:
  contents: read

jobs:
  # Give this job no `if` and no `needs`: GitHub counts a skipped job as a pass.
  prove:
    name: forge-tui prove
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install forge-tui and its sandbox
        env:
          FORGE_TUI_SOURCE: ${{ vars.FORGE_TUI_SOURCE }}
        run: |
          pipx install "${FORGE_TUI_SOURCE:?Set this repository variable}"
          sudo apt-get update && sudo apt-get install --yes bubblewrap
          sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
      # Install what your project's checks need here.
      - name: Prove the change
        env:
          TARGET: ${{ github.event.merge_group.base_sha || format('origin/{0}', github.base_ref) }}
        run: forge-tui guard hook github "$TARGET"
