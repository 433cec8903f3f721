# The jobs that forge-tui.yml fans out.
.forge-tui:
  image: python:3.13
  before_script:
    - python -m venv /opt/forge-tui
    - /opt/forge-tui/bin/pip install --quiet "${FORGE_TUI_SOURCE:?Set this variable}"
    - ln -s /opt/forge-tui/bin/forge-tui /usr/local/bin/
    # The job's own token, which is in the remote's address, cannot open a merge request.
    - git remote set-url origin "$CI_PROJECT_URL.git"

.forge-tui-work:
  extends: .forge-tui
  timeout: 2h
  variables:
    GIT_DEPTH: "0"
    GIT_STRATEGY: clone
  script:
    - apt-get update -qq && apt-get install -qq bubblewrap
    - git config --global user.name forge-tui
    - git config --global user.email "forge-tui@noreply.$CI_SERVER_HOST"
    - git switch --force-create "$CI_COMMIT_REF_NAME"
    # Install what your project's checks need here.
    - forge-tui ci take --trust -- "$WORK"
  after_script:
    - git bundle create work.bundle --branches='forge*' --not HEAD || true
  artifacts:
    when: on_failure
    paths: [work.bundle]
