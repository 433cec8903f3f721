# Opens a draft pull request for each triaged backlog item, and for an issue that is labelled `forge-tui`.
# It needs the variable FORGE_TUI_SOURCE (what pip installs) and the secret ANTHROPIC_API_KEY.
name: forge-tui

on:
  issues:
    types: [labeled]
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions: {}

env:
  FORGE_TUI_SOURCE: ${{ vars.FORGE_TUI_SOURCE }}

jobs:
  plan:
    if: github.event_name != 'issues' || github.event.label.name == 'forge-tui'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
    outputs:
      work: ${{ steps.issue.outputs.work || steps.backlog.outputs.work }}
    steps:
      # The triage role can set a label, and so can an issue template.
      - name: Take the issue if its label was set with write access
        id: issue
        if: github.event_name == 'issues'
        env:
          GH_TOKEN: ${{ github.token }}
          SENDER: ${{ github.event.sender.login }}
          NUMBER: ${{ github.event.issue.number }}
        run: |
          permission=$(curl --silent --show-error --fail --globoff --header @- \
            "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/collaborators/$SENDER/permission" \
            <<< "Authorization: Bearer $GH_TOKEN" | jq --raw-output .permission)
          case "$permission" in
            admin | write) echo "work=[\"issue-$NUMBER\"]" ;;
            *) echo "work=[]" ;;
          esac >> "$GITHUB_OUTPUT"
      - uses: actions/checkout@v5
        if: github.event_name != 'issues'
        with:
          persist-credentials: false
      - name: Install forge-tui
        if: github.event_name != 'issues'
        run: pipx install "${FORGE_TUI_SOURCE:?Set this repository variable}"
      - name: List the ready items
        id: backlog
        if: github.event_name != 'issues'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          work=$(forge-tui ci ready --trust)
          echo "work=$work" >> "$GITHUB_OUTPUT"

  work:
    needs: plan
    if: needs.plan.outputs.work != '[]'
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: write
      issues: read
      pull-requests: write
    strategy:
      fail-fast: false
      max-parallel: 4
      matrix:
        work: ${{ fromJSON(needs.plan.outputs.work) }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install forge-tui and its sandbox
        run: |
          pipx install "${FORGE_TUI_SOURCE:?Set this repository variable}"
          sudo apt-get update && sudo apt-get install --yes bubblewrap
          sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
          git config --global user.name "github-actions[bot]"
          git config --global user.email "41898282+github-actions[bot]@users.noreply.github.com"
      # Install what your project's checks need here.
      - name: Do the work and open a draft
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          # A pull request that is opened with the workflow's own token starts no other workflow.
          GH_TOKEN: ${{ secrets.FORGE_TUI_TOKEN || github.token }}
          WORK: ${{ matrix.work }}
        run: exec forge-tui ci take --trust -- "$WORK"
      - name: Bundle unfinished work
        if: failure() || cancelled()
        run: git bundle create "$RUNNER_TEMP/work.bundle" --branches='forge*' --not HEAD || true
      - uses: actions/upload-artifact@v6
        if: failure() || cancelled()
        with:
          name: ${{ matrix.work }}
          path: ${{ runner.temp }}/work.bundle
          if-no-files-found: ignore
