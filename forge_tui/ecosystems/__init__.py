"""What is particular to each language: its checks, environment and test reports."""
