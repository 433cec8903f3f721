"""The modal dialogs: questions, confirmations, pickers, reports and settings."""
