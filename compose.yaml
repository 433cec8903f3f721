# PROJECT=~/code/shop docker compose run --rm forge-tui run "fix the pagination" --headless --ship pr
services:
  forge-tui:
    build:
      context: .
      args:
        FORGE_TUI_SOURCE: ${FORGE_TUI_SOURCE:-/source}
    user: ${PROJECT_OWNER:-1000:1000}
    init: true
    stop_grace_period: 30s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    environment:
      ANTHROPIC_API_KEY:
      GH_TOKEN:
      GH_ENTERPRISE_TOKEN:
      GH_HOST:
      GITLAB_TOKEN:
      GITLAB_HOST:
      GITEA_TOKEN:
      GITEA_HOST:
      GIT_AUTHOR_NAME: ${GIT_AUTHOR_NAME:-forge-tui}
      GIT_AUTHOR_EMAIL: ${GIT_AUTHOR_EMAIL:-forge-tui@localhost}
      GIT_COMMITTER_NAME: ${GIT_AUTHOR_NAME:-forge-tui}
      GIT_COMMITTER_EMAIL: ${GIT_AUTHOR_EMAIL:-forge-tui@localhost}
    volumes:
      - ${PROJECT:?Set PROJECT to the path of your checkout}:/project
      # Worktrees are kept here, so that a paused run can be resumed in another container.
      - home:/home/forge

volumes:
  home:
