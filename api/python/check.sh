#!/usr/bin/env bash
# Builds the wheel, installs it in a fresh environment outside the checkout, and runs the tests there.
# Arguments go to pytest. PYTHON may name a Python that has the packages below, and then nothing is downloaded.
set -euo pipefail
package=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$package/../.." && pwd)

if [ -z "${PYTHON:-}" ]; then
	tools="${XDG_CACHE_HOME:-$HOME/.cache}/hmmd-python"
	PYTHON="$tools/bin/python"
	if [ ! -x "$PYTHON" ]; then
		micromamba create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge \
			python=3.11 pip hatchling numpy pandas pandas-stubs hmmlearn scikit-learn pytest mypy
	fi
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PYTHONDONTWRITEBYTECODE=1 PIP_DISABLE_PIP_VERSION_CHECK=1
(cd "$package" && "$PYTHON" -m mypy --cache-dir="$work/mypy")

# The environment borrows the other packages, and has no hmmd but the one that is installed here.
cd "$work"
"$PYTHON" -m venv --system-site-packages --without-pip environment
PATH="$work/environment/bin:$PATH"
go -C "$root" build -o "$work/environment/bin/hmmd" ./cmd/hmmd
offline=(--quiet --no-index --no-deps --no-build-isolation --no-cache-dir)
install=(python -m pip install --root-user-action=ignore "${offline[@]}")

"${install[@]}" --target from-git "git+file://$root#subdirectory=api/python"
PYTHONPATH=from-git python "$root/examples/nile.py" >/dev/null

python -m pip wheel "${offline[@]}" "$package"
"${install[@]}" hmmd-*.whl
test -f environment/lib/python*/site-packages/hmmd/py.typed
python -m pytest --quiet -p no:cacheprovider "$package/tests" "$@"
