name: Check and publish

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

# A newer push replaces a pull request's run, but waits for a deployment.
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  # It needs no Burn, so it finds most slips within minutes.
  quick:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install 1.95 --profile minimal --component rustfmt,clippy
          rustup default 1.95
      - run: cargo xtask check --quick

  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install 1.95 --profile minimal --component rustfmt,clippy
          rustup default 1.95
      # Cargo builds our own crates again after a checkout, and keeps Burn and the other dependencies.
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cargo/registry
            ~/.cache/candor
            target/debug
            target/python
            target/tools
            target/wasm
            target/xtask
          key: build-1.95-${{ runner.os }}-${{ hashFiles('Cargo.lock', 'Cargo.toml', '.cargo/config.toml') }}
          restore-keys: build-1.95-${{ runner.os }}-
      # Without this, Ubuntu keeps Chrome from starting its sandbox.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: cargo xtask check
      # In the same job, so that Burn is not built again.
      - if: github.event_name == 'push'
        run: cargo xtask dist
      - if: github.event_name == 'push'
        uses: actions/upload-pages-artifact@v4
        with:
          path: dist
      - if: github.event_name == 'push'
        uses: actions/upload-artifact@v4
        with:
          name: release-archive
          path: target/dist/*.tar.gz

  publish:
    if: github.event_name == 'push'
    needs: check
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
