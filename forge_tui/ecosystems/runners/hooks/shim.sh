#!/bin/sh
# Stands on PATH in front of the program whose name it is called by.
program=${0##*/} bin=${0%/*}
hooks=${bin%/*}
case $PATH in *"$bin:"*) PATH=${PATH%%"$bin:"*}${PATH#*"$bin:"} ;; esac

case $program in cargo | go) ;; *)
    # `PYTHONPATH=src pytest` would otherwise drop our sitecustomize.
    case $PYTHONPATH in "$hooks"*) ;; *) export PYTHONPATH="$hooks${PYTHONPATH:+:$PYTHONPATH}" ;; esac
    exec "$program" "$@"
esac

case $1 in +*) subcommand=$2 ;; *) subcommand=$1 ;; esac
if [ "$subcommand" != test ] || [ -n "$FORGE_TUI_IN_TESTS" ]; then exec "$program" "$@"; fi
export FORGE_TUI_IN_TESTS=1

# Turns go's JSON back into what it prints by default.
as_text() {
    sed -E -e '/^\{"/!b' -e '/"Output":"/!d' -e 's/.*"Output":"(([^"\\]|\\.)*)".*/\1/' \
        -e '/^ *(=== |--- PASS|PASS\\n)/d' -e 's/\\n$//; s/\\t/    /g; s/\\u003c/</g; s/\\u003e/>/g; s/\\u0026/\&/g' \
        -e 's/\\(["\\])/\1/g'
}

# Asks for every test by name, and for all of them to run.
if [ "$program" = go ]; then option=-json show=as_text; else option=--no-fail-fast show=cat; fi
for word; do
    shift
    case $word in
        -q | --quiet | --no-fail-fast | -failfast) ;;
        -json) show=cat ;;
        test) set -- "$@" test $option; option= ;;
        *) set -- "$@" "$word" ;;
    esac
done

report=$(mktemp "$hooks/XXXXXXXX")
{ "$program" "$@" 2>&1; echo $? >"$report"; } | tee "$report.$program" | $show
read -r code <"$report"
exit "${code:-1}"
