name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - id: rust
        run: |
          rustup update stable --no-self-update
          echo "version=$(rustc --version | cut -d ' ' -f 2)" >> "$GITHUB_OUTPUT"

      # Compiling the AWS SDK is most of a cold run.
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cargo/registry
            ~/.cache/terraform-provider-cleanup/target
          key: rust-${{ steps.rust.outputs.version }}-${{ hashFiles('Cargo.lock') }}

      - run: .ci/run
