# Opens a draft merge request for each triaged backlog item, and for each issue that a developer has labelled
# `forge-tui`. GitLab starts no pipeline for a label, so the next scheduled or manual one takes those up.
# It needs the variables FORGE_TUI_SOURCE (what pip installs), ANTHROPIC_API_KEY and GITLAB_TOKEN.
include:
  - local: .gitlab/forge-tui-job.yml

# Only those who may merge into the default branch can start a pipeline on it.
.forge-tui-rules:
  rules:
    - if: $CI_COMMIT_REF_NAME == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE == "schedule"
    - if: $CI_COMMIT_REF_NAME == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE == "web"

forge-tui-plan:
  extends: [.forge-tui, .forge-tui-rules]
  needs: []
  script:
    - work=$(forge-tui ci ready --trust)
    - |
      if [ "$work" = "[]" ]; then
        echo 'idle: {script: ["echo Nothing is ready."]}'
      else
        echo 'include: [{local: .gitlab/forge-tui-job.yml}]'
        echo "work: {extends: .forge-tui-work, parallel: {matrix: [{WORK: $work}]}}"
      fi > forge-tui-matrix.yml
  artifacts:
    paths: [forge-tui-matrix.yml]

forge-tui-matrix:
  extends: .forge-tui-rules
  needs: [forge-tui-plan]
  trigger:
    include:
      - artifact: forge-tui-matrix.yml
        job: forge-tui-plan
    strategy: depend
