#!/usr/bin/env bash
# The first step of action.yml. It sets the output `program` to a planreview that is on PATH,
# or else to the release that the Action's ref names, or else to a build of the Action's own source.
set -euo pipefail

source=$GITHUB_ACTION_PATH
cache=${RUNNER_TOOL_CACHE:-$RUNNER_TEMP}/planreview
ref=${ACTION_REF:-}
repository=${PLANREVIEW_REPOSITORY_URL:-$GITHUB_SERVER_URL/${ACTION_REPOSITORY:-}}
os=$(echo "$RUNNER_OS" | tr '[:upper:]' '[:lower:]' | sed s/macos/darwin/)
arch=$(echo "$RUNNER_ARCH" | tr '[:upper:]' '[:lower:]' | sed 's/x64/amd64/; s/x86/386/')
name=planreview extension=tar.gz
if [ "$os" = windows ]; then name=planreview.exe extension=zip; fi

found() {
  echo "Using $1"
  echo "program=$1" >>"$GITHUB_OUTPUT"
  exit 0
}

sha256() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1; }

# Only a whole program ever has the final name, so jobs can share the cache.
keep() {
  mkdir -p "$(dirname "$2")"
  cp "$1" "$2.$$"
  mv -f "$2.$$" "$2"
  found "$2"
}

if program=$(command -v planreview); then found "$program"; fi

work=$(mktemp -d "$RUNNER_TEMP/planreview-install.XXXXXX")
trap 'rm -rf "$work"' EXIT

# A major tag or a pinned commit stands for the release whose full tag is on the same commit.
if [[ -n ${ACTION_REPOSITORY:-} && $ref =~ ^(v[0-9]+(\.[0-9]+)?|[0-9a-f]{40})$ ]]; then
  ref=$(GIT_TERMINAL_PROMPT=0 git -C "$work" ls-remote --tags "$repository.git" 2>/dev/null | awk -v ref="$ref" '
    { sub("^refs/tags/", "", $2); sub("\\^[{][}]$", "", $2); commit[$2] = $1 }
    END {
      wanted = ref in commit ? commit[ref] : ref
      for (tag in commit) if (commit[tag] == wanted && tag ~ /^v[0-9]+\.[0-9]+\.[0-9]+$/) { print tag; exit }
    }') || ref=
fi

if [[ -n ${ACTION_REPOSITORY:-} && $ref =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]]; then
  program=$cache/$ACTION_REPOSITORY/$ref/$arch/$name
  if [ -x "$program" ]; then found "$program"; fi
  release=$repository/releases/download/$ref
  archive=planreview_${ref}_${os}_$arch.$extension
  download() { curl --fail --silent --show-error --location --retry 3 --max-time 300 --output "$work/$1" "$release/$1"; }
  if download checksums.txt && download "$archive"; then
    expected=$(awk -v file="$archive" '$2 == file || $2 == "*" file { print $1 }' "$work/checksums.txt")
    if [ "$(sha256 <"$work/$archive")" != "$expected" ]; then
      echo "::error title=planreview::$archive does not match its checksum in $release/checksums.txt, so it was not run."
      exit 2
    fi
    (cd "$work" && if [ "$extension" = zip ]; then unzip -q "$archive" "$name"; else tar -xzf "$archive" "$name"; fi)
    keep "$work/$name" "$program"
  fi
  echo "::notice title=planreview::The release $ref cannot be downloaded for $os/$arch, so it is built from source."
fi

digest=$(cd "$source" && find cmd internal policies go.mod go.sum -type f -print0 | LC_ALL=C sort -z | xargs -0 cat | sha256)
program=$cache/source/$digest/$arch/$name
if [ -x "$program" ]; then found "$program"; fi
if ! command -v go >/dev/null; then
  echo "::error title=planreview::Building this ref needs Go. Use a release's tag, or run actions/setup-go first."
  exit 2
fi
# The job's own Go settings are meant for its code, not for this.
(cd -P "$source" && CGO_ENABLED=0 GOTOOLCHAIN=auto GOFLAGS='' GOWORK=off GOOS='' GOARCH='' go build -buildvcs=false -o "$work/$name" ./cmd/planreview)
keep "$work/$name" "$program"
