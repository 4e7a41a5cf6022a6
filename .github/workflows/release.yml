name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  # The repository variable IMAGE names the image, without a tag.
  NAME: ${{ vars.IMAGE }}
  # For the CI job that `holdfast init` writes.
  HOLDFAST_REPOSITORY: ${{ github.repository }}

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: azure/setup-helm@v4
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes valgrind
      - name: Check the tag
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - name: Build
        run: |
          rustup toolchain install 1.95 --profile minimal --no-self-update
          RUSTUP_TOOLCHAIN=1.95 IMAGE=${NAME:?set the repository variable IMAGE}:${GITHUB_REF_NAME#v} make dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/publish

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: actions/download-artifact@v4
        with: {path: artifacts}
      - name: Publish the image
        env:
          USERNAME: ${{ vars.REGISTRY_USERNAME || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        # The archives' own binaries take the place of the Dockerfile's build stage.
        run: |
          image=$NAME:${GITHUB_REF_NAME#v}
          docker login "${NAME%%/*}" --username "$USERNAME" --password-stdin <<<"$PASSWORD"
          for pair in amd64:x86_64 arm64:aarch64; do
            arch=${pair%:*} folder=holdfast-${pair#*:}-unknown-linux-gnu
            tar -xzf artifacts/*/"$folder.tar.gz"
            docker buildx build --platform "linux/$arch" --build-context "build=$folder" --tag "$image-$arch" --push .
          done
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file CHANGELOG.md \
            artifacts/*/*.tar.gz artifacts/*/*.sha256 artifacts/ubuntu-24.04/{source-digest,*.tgz}
