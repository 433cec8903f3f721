# Judges each merge request with the checks and settings of its base. It needs no secret.
# It needs the variable FORGE_TUI_SOURCE (what pip installs).
forge-tui prove:
  image: python:3.13
  needs: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - python -m venv /opt/forge-tui
    - /opt/forge-tui/bin/pip install --quiet "${FORGE_TUI_SOURCE:?Set this variable}"
    - apt-get update -qq && apt-get install -qq bubblewrap
    # Install what your project's checks need here.
    - /opt/forge-tui/bin/forge-tui guard hook gitlab "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
  artifacts:
    when: always
    expose_as: forge-tui report
    paths: [forge-tui-report.md]
