"""Code that runs in the project's interpreter, which may be older than ours and has none of our packages."""

# These two print their answer as a line of JSON.
DESCRIBE = """
import sys; sys.path[:] = filter(None, sys.path)
import importlib.util, json, os, site, sysconfig
user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
scripts = [site.getuserbase() + "/bin" for _ in user] + [sysconfig.get_path("scripts"), os.path.dirname(sys.executable)]
print("\\n" + json.dumps({
    "executable": sys.executable,
    "base": os.path.realpath(getattr(sys, "_base_executable", sys.executable)),
    "version": list(sys.version_info[:3]),
    "library": os.path.basename(sysconfig.get_path("stdlib")),
    "has_pip": importlib.util.find_spec("pip") is not None,
    "sites": [path for path in sys.path if path in user + site.getsitepackages()],
    "scripts": [path for path in scripts if os.path.isdir(path)],
}))
"""
LOCATE = """
import sys; sys.path[:] = filter(None, sys.path)
import importlib.util, json, os, sysconfig
found, standard = {}, os.path.realpath(sysconfig.get_path("stdlib"))
for name in sys.argv[1:]:
    spec = None if name in sys.modules else importlib.util.find_spec(name)
    if spec and spec.has_location:
        origin = os.path.realpath(spec.origin)
        if "-packages" in origin or not origin.startswith(standard):
            found[name] = origin
print("\\n" + json.dumps(found))
"""
# For a command that goes round the view, by naming the user's interpreter in full. It is a `sitecustomize` module.
REDIRECT = """
import os, sys
from importlib.machinery import PathFinder

class Redirect:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name not in MODULES:
            return None
        finders = [finder for finder in sys.meta_path[sys.meta_path.index(cls) + 1 :] if hasattr(finder, "find_spec")]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        origin = os.path.realpath(spec.origin) if spec and spec.has_location else ""
        if origin.startswith(CHECKOUT + "/") and not origin.startswith(FOLDER + "/"):
            spec = PathFinder.find_spec(name, [os.path.normpath(os.path.join(FOLDER, MODULES[name]))])
            if spec is None:
                raise ModuleNotFoundError("No module named %r" % name, name=name)
            return spec

sys.meta_path.insert(0, Redirect)
shadowed = PathFinder.find_spec("sitecustomize", sys.path[sys.path.index(os.path.dirname(__file__)) + 1 :])
if shadowed and shadowed.loader:
    from importlib.util import module_from_spec
    shadowed.loader.exec_module(module_from_spec(shadowed))
"""
