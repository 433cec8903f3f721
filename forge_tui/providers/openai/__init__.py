"""OpenAI and compatible servers, over Responses or Chat Completions."""
