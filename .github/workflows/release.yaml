name: Release

# A tag's name reaches make and its shell, so these patterns admit only letters, digits, dots and a dash.
on:
  push:
    tags:
      - v[0-9]+.[0-9]+.[0-9]+
      - v[0-9]+.[0-9]+.[0-9]+-[a-z]+.[0-9]+

permissions: {}

defaults:
  run:
    shell: bash

env:
  VERSION: ${{ github.ref_name }}

jobs:
  test:
    uses: ./.github/workflows/ci.yaml
    permissions:
      contents: read

  build:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
      packages: write
    outputs:
      image: ${{ steps.build.outputs.image }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0 # `make release` compares the gate with its tag.
          persist-credentials: false
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version: "1.26"
          cache: false # Nothing that another run wrote may get into a release.
      # The manifests name the image by its digest, so the signature of the checksums covers the image too.
      - name: Build the image and the files
        id: build
        run: |
          image=$(make --silent image IMAGE="ghcr.io/${GITHUB_REPOSITORY,,}:$VERSION")
          make release IMAGE="$image"
          echo "image=$image" >>"$GITHUB_OUTPUT"
      - name: Push the image
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          bin/tools/image push bin/image.tar
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: release
          path: dist/infrastructure-azure/${{ github.ref_name }}
          if-no-files-found: error
          overwrite: true

  # Only this job can sign and publish, and it runs none of the repository's code.
  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write # to create the release
      id-token: write # to sign without a key
      packages: write # to store the image's signature
    env:
      IMAGE: ${{ needs.build.outputs.image }}
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: release
      - uses: sigstore/cosign-installer@6f9f17788090df1f26f669e9d70d6ae9567deba6 # v4.1.2
      - name: Sign the image and the checksums
        env:
          TOKEN: ${{ github.token }}
        run: |
          sha256sum --check --strict checksums.txt
          cosign login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          cosign sign --yes --recursive "$IMAGE"
          cosign sign-blob --yes --bundle checksums.txt.sigstore.json checksums.txt
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: |
          gh release create "$VERSION" ./* --verify-tag --prerelease="$PRERELEASE" \
            --title "$VERSION" --notes "The image is \`$IMAGE\`. CHANGELOG.md says what has changed."
