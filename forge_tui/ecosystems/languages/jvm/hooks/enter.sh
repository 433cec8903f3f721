if [ -f "$hooks/maven-tests" ]; then
    MAVEN_OPTS="$MAVEN_OPTS -Dtest=$(cat "$hooks/maven-tests")"
    export MAVEN_OPTS="$MAVEN_OPTS -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false"
fi
