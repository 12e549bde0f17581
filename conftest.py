"""Load the project's pytest plugin for tests and notebooks alike."""

pytest_plugins = ["tools.checks"]
