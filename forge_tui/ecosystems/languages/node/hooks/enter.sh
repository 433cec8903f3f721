[ -z "$FORGE_TUI_HITS" ] || NODE_OPTIONS="--require \"$hooks/probes.cjs\"${NODE_OPTIONS:+ $NODE_OPTIONS}"
export NODE_OPTIONS="--require \"$hooks/preload.cjs\"${NODE_OPTIONS:+ $NODE_OPTIONS}"
