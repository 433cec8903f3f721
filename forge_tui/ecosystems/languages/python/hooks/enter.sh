export PYTHONPATH="$hooks${PYTHONPATH:+:$PYTHONPATH}"
export TOX_OVERRIDE="${TOX_OVERRIDE:+$TOX_OVERRIDE;}testenv.pass_env+=PYTHONPATH"
for shim in python3 pytest coverage uv poetry; do cp "$hooks/bin/python" "$hooks/bin/$shim"; done
