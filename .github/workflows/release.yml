# A tag such as v0.2.0 makes a release, and publishes the page. A run by hand only builds the files.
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
  test:
    runs-on: ubuntu-latest
    # On Debian, Chromium is a plain package.
    container: rust:1.100-bookworm
    steps:
      - uses: actions/checkout@v5
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "v$(cargo pkgid -p adapbridge | sed 's/.*[#@]//')" = "$GITHUB_REF_NAME"
      - run: rustup component add rustfmt clippy
      - run: .ci/run

  binary:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      NAME: adapbridge-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup default 1.100.1
      - run: scripts/wheel release
      - name: Install the wheel, and train from an empty folder
        run: |
          python3 -m pip install --no-index --target installed release/*.whl
          cd "$(mktemp -d)"
          "$GITHUB_WORKSPACE/installed/bin/adapbridge" compare --preset micro --steps 20 --device cpu
      - name: Pack it with its licences
        run: |
          mkdir -p "$NAME/corpora"
          cp -r installed/bin/* LICENSE CITATION.cff README.md CHANGELOG.md docs "$NAME"
          cp -r public/corpora/{CREDITS.md,licences,translate-attribution.txt} "$NAME/corpora"
          if [[ $RUNNER_OS == Windows ]]; then
            7z a "release/$NAME.zip" "$NAME"
          else
            tar czf "release/$NAME.tar.gz" "$NAME"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: release-${{ matrix.target }}
          path: release/

  page:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: rustup default 1.100.1
      - run: scripts/demo --build
      - run: cp LICENSE dist/ && cd dist && zip -r ../adapbridge-page.zip .
      - uses: actions/upload-artifact@v4
        with:
          name: release-page
          path: adapbridge-page.zip
      - uses: actions/upload-pages-artifact@v4
        with:
          path: dist

  release:
    if: github.ref_type == 'tag'
    needs: [test, binary, page]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          pattern: release-*
          path: release
          merge-multiple: true
      - name: Publish the files, with the changelog's newest section
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          (cd release && sha256sum adapbridge-* >SHA256SUMS)
          awk '/^## /{ sections++; next } sections == 1' CHANGELOG.md >notes.md
          gh release create "$GITHUB_REF_NAME" release/* --notes-file notes.md --verify-tag

  publish-page:
    if: github.ref_type == 'tag'
    needs: [test, page]
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
