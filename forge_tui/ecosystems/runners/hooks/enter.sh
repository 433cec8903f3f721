# Sourced before a check, with $hooks set to a copy of this folder. Reports are written into that copy.
unset FORGE_TUI_IN_TESTS
export PYTHONPATH="$hooks${PYTHONPATH:+:$PYTHONPATH}"
export NODE_OPTIONS="--require \"$hooks/preload.cjs\"${NODE_OPTIONS:+ $NODE_OPTIONS}"
export TOX_OVERRIDE="${TOX_OVERRIDE:+$TOX_OVERRIDE;}testenv.pass_env+=PYTHONPATH"
# A program that is not installed gets no shim, so it still looks missing.
for shim in "$hooks"/bin/*; do
    command -v "${shim##*/}" >/dev/null || rm "$shim"
done
export PATH="$hooks/bin:$PATH"
unset hooks shim
