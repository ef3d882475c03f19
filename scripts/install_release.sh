#!/usr/bin/env bash
# The step of action.yml: downloads a release's zip, checks it, and installs the binary in it.
set -euo pipefail

name=terraform-provider-cleanup

fail() {
  echo "error: $1" >&2
  exit 1
}

download() {
  curl --fail --silent --show-error --location --retry 3 --connect-timeout 30 --max-time 600 \
    --globoff --output "$1" --url "$download_url/$1" ||
    fail "cannot download $1. Check the version and download-url inputs."
}

sha256_of() {
  # Older macOS has only shasum.
  if command -v sha256sum >/dev/null; then
    sha256sum <"$1"
  else
    shasum --algorithm 256 <"$1"
  fi | cut -d ' ' -f 1
}

version=${INPUT_VERSION#v}
if [[ -z $version ]]; then
  version=$(awk -F '"' '/^version = / { print $2; exit }' "$GITHUB_ACTION_PATH/Cargo.toml")
fi
[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]] ||
  fail "the version input must be an exact version, such as 1.2.3."
[[ $INPUT_SHA256 =~ ^([0-9A-Fa-f]{64})?$ ]] ||
  fail "the sha256 input must be 64 hexadecimal digits."

suffix=
case $RUNNER_OS in
  Linux) system=linux ;;
  macOS) system=darwin ;;
  Windows) system=windows suffix=.exe ;;
  *) fail "there is no release for $RUNNER_OS. Use a Linux, macOS or Windows runner." ;;
esac
case $RUNNER_ARCH in
  X64) architecture=amd64 ;;
  ARM64) architecture=arm64 ;;
  *) fail "there is no release for $RUNNER_ARCH. Use an X64 or ARM64 runner." ;;
esac

download_url=${INPUT_DOWNLOAD_URL%/}
if [[ -z $download_url ]]; then
  [[ -n $ACTION_REPOSITORY ]] ||
    fail "an action that is used by its path has no repository. Give the download-url input."
  download_url=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$version
fi

folder=$(mktemp -d "$RUNNER_TEMP/$name.XXXXXX")
cd "$folder"
archive=${name}_${version}_${system}_$architecture.zip
checksums=${name}_${version}_SHA256SUMS

if [[ -n $INPUT_SHA256 ]]; then
  expected=$(tr A-F a-f <<<"$INPUT_SHA256")
  expected_by="the sha256 input"
else
  download "$checksums"
  expected=$(awk -v file="$archive" '$2 == file { print $1 }' "$checksums")
  expected_by=$checksums
  [[ -n $expected ]] || fail "$checksums does not list $archive."
fi

download "$archive"
actual=$(sha256_of "$archive")
[[ $actual == "$expected" ]] ||
  fail "$archive has the checksum $actual, but $expected_by says $expected. Nothing was installed."

binary=${name}_v$version$suffix
unzip -q "$archive" "$binary"
mkdir bin
mv "$binary" "bin/$name$suffix"
"bin/$name$suffix" install

echo "$folder/bin" >>"$GITHUB_PATH"
echo "version=$version" >>"$GITHUB_OUTPUT"

# The setup actions set these variables only when they put a wrapper in the program's place.
if [[ -n ${TERRAFORM_CLI_PATH:-}${TOFU_CLI_PATH:-} ]]; then
  echo "::warning::Before you run \`$name destroy\`, set \`terraform_wrapper: false\` (or" \
    "\`tofu_wrapper: false\`) in the setup step. The wrapper changes Terraform's exit codes."
fi
