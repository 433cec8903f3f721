case $hooks in
    *" "*) export RUBYLIB="$hooks${RUBYLIB:+:$RUBYLIB}" RUBYOPT="-rforge_tui_ledger $RUBYOPT" ;; # RUBYOPT has no quotes.
    *) export RUBYOPT="-r$hooks/forge_tui_ledger $RUBYOPT" ;;
esac
