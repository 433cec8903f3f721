"""Java and Kotlin, with Maven or Gradle."""

from forge_tui.ecosystems.ecosystem import Ecosystem


class Jvm(Ecosystem):
    suffixes = (".java", ".kt", ".groovy")
    test_files = r"(?:tests?|\w+Test)/(?:.+/)?(?:Test[^/]+|[^/]+(?:Tests?|TestCase|IT|Spec))\.(?:java|kt|groovy)"
    test_support = r"src/\w+Test/.+"
    runner_config = r"\.mvn/.+|mvnw|gradlew|junit-platform\.properties|testng\.xml"
    manifests = r"pom\.xml|(?:build|settings)\.gradle(?:\.kts)?|gradle\.properties"
    dependency_lists = r"libs\.versions\.toml"
