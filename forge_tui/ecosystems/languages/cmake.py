"""C and C++, with CMake and CTest."""

from forge_tui.ecosystems.ecosystem import Ecosystem


class CMake(Ecosystem):
    suffixes = (".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx")
    test_files = r"(?:tests?/.+|test_[^/]+|[^/]+[-_.](?:unit)?tests?|tests?)\.(?:c|cc|cpp|cxx)"
    runner_config = r"CTest(?:Config|Custom)\.cmake|CMakePresets\.json"
    manifests = r"CMakeLists\.txt"
    dependency_lists = r"conanfile\.txt|vcpkg\.json"
