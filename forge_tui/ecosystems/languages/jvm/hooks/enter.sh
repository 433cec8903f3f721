if [ -f "$hooks/maven-tests" ]; then
    MAVEN_OPTS="$MAVEN_OPTS -Dtest=$(cat "$hooks/maven-tests")"
    export MAVEN_OPTS="$MAVEN_OPTS -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false"
fi
# Online, Maven fails when it cannot ask again about a file that it knows to be missing.
[ -z "$offline" ] || export MAVEN_ARGS="$MAVEN_ARGS --offline"
