"""Telegram as a front end: requests, questions and reports in one paired chat."""
