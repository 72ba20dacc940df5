#!/usr/bin/env bash
# Installs the last commit as a published module, away from the checkout, and has the binary fit a model.
set -euo pipefail
cd "$(dirname "$0")/../.."
checkout=$PWD module=$(go list -m) version=v0.1.0 work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A module proxy is a folder of zip files, which leave out nested modules.
versions=$work/proxy/$module/@v
mkdir -p "$versions" "$work/empty"
mapfile -t nested < <(git ls-tree -r --name-only HEAD | sed -n 's|\(.*\)/go.mod$|:!\1|p')
git archive --prefix "$module@$version/" --output "$versions/$version.zip" HEAD . "${nested[@]}"
git show HEAD:go.mod >"$versions/$version.mod"
echo "{\"Version\": \"$version\"}" >"$versions/$version.info"
echo "$version" >"$versions/list"
go mod download
proxies=file://$work/proxy,file://$(go env GOMODCACHE)/cache/download

cd "$work/empty"
GOPROXY=$proxies GOSUMDB=off GOMODCACHE=$work/modules GOBIN=$work CGO_ENABLED=0 \
	go install -trimpath -modcacherw "$module/cmd/hmmd@$version"
rm -r "$work/modules"

diff <("$work/hmmd" --version) <(echo "hmmd $version")
exec {log}< <(exec "$work/hmmd" --listen 127.0.0.1:0 2>&1)
trap 'kill $!; cat <&$log >/dev/null; rm -rf "$work"' EXIT
address=$(grep -m1 '"listening"' <&"$log" | jq -r .address)
call() { curl --silent --show-error --fail --noproxy '*' "$address$1" "${@:2}"; }
call /openapi.yaml | cmp - <(git -C "$checkout" show HEAD:openapi.yaml)
call /fit -d "@$checkout/examples/nile.json" | jq -e .result.converged >/dev/null
echo "install: ok"
