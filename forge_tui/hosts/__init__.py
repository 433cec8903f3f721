"""GitHub, GitLab and Gitea: where a repository lives, and the pull requests and issues that it has there."""
