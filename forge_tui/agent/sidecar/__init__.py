"""Running an external coding CLI (Claude Code, Codex, Gemini) in place of one model reply."""
