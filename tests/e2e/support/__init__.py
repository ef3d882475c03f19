"""What the end-to-end tests and the demo share. tests/e2e/README.md describes it."""
