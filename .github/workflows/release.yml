# A tag publishes a release. A manual run builds the zips and stops there.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # A mistake here would otherwise show only after an hour of builds, or to the first user.
  check:
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Check that Cargo.toml has the tag's version, and the repository for cargo-binstall
        run: |
          for line in "version = \"${GITHUB_REF_NAME#v}\"" \
            "repository = \"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY\""; do
            grep --quiet --line-regexp --fixed-strings "$line" Cargo.toml ||
              { echo "::error::The [package] table of Cargo.toml needs this line: $line"; exit 1; }
          done

  test:
    uses: ./.github/workflows/ci.yml

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
          - { runner: windows-11-arm, target: aarch64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    env:
      TARGET: ${{ matrix.target }}
      CARGO_TARGET_DIR: target
      # Windows: no NASM to install, and no Visual C++ runtime for users to install.
      AWS_LC_SYS_PREBUILT_NASM: "1"
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      CARGO_TARGET_AARCH64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"

      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >> "$GITHUB_ENV"

      - run: |
          rustup update stable --no-self-update
          rustup target add "$TARGET"

      - run: python scripts/package.py --target "$TARGET"

      - name: Check that the binary starts
        run: '"target/$TARGET/release/terraform-provider-cleanup" --version'

      - name: Check that the binary is static
        if: runner.os == 'Linux'
        run: file "target/$TARGET/release/terraform-provider-cleanup" | grep -E 'static(ally|-pie) linked'

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*.zip
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: [check, test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true

      - name: Write the manifest, checksums, signature and lock-file block
        env:
          GPG_PRIVATE_KEY: ${{ secrets.GPG_PRIVATE_KEY }}
          GPG_PASSPHRASE: ${{ secrets.GPG_PASSPHRASE }}
          GPG_FINGERPRINT: ${{ vars.GPG_FINGERPRINT }}
        run: |
          printenv GPG_PRIVATE_KEY | gpg --batch --import
          python3 scripts/package.py --collect --sign "$GPG_FINGERPRINT"

      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*

  install:
    needs: publish
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Install the published release with the action
        uses: ./
        with:
          download-url: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}

      - run: terraform-provider-cleanup --version
