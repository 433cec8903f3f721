import pytest

from forge_tui.ecosystems.dev_server import detect_dev_server
from forge_tui.present.preview import address_in

VITE = '{"scripts": {"start": "node .", "dev": "vite"}}'


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"package.json": VITE, "pnpm-lock.yaml": "", "index.html": ""}, "pnpm run dev"),
        ({"my web/package.json": VITE}, "cd './my web' && npm run dev"),
        ({"app/main.py": "api = FastAPI()\n", "ui/package.json": VITE}, "python -m uvicorn app.main:api --port $PORT"),
        ({"main.py": "def make():\n    return FastAPI()\napp = make()\n"}, "python -m uvicorn main:app --port $PORT"),
        ({"manage.py": ""}, "python manage.py runserver $PORT"),
        ({"examples/package.json": VITE, "lib/main.py": "app = object()\n"}, ""),
    ],
)
def test_the_projects_own_way_to_start_is_found(repo, files, command):
    repo.write(files)

    assert detect_dev_server(repo.root, repo.root) == command


@pytest.mark.parametrize(
    ("output", "address"),
    [
        ("  ➜  Local:   \x1b[36mhttp://localhost:\x1b[1m5173\x1b[22m/\x1b[39m\n", "http://localhost:5173/"),
        ("Uvicorn running on http://0.0.0.0:8000 (Press CTRL+C to quit)\n", "http://localhost:8000"),
        ("Serving HTTP on 127.0.0.1 port 8123 (http://127.0.0.1:8123/) ...\n", "http://127.0.0.1:8123/"),
        ("App listening on port 3000\n", "http://localhost:3000"),
        ("See https://vite.dev:443/guide, or http://localhost:51", ""),
    ],
)
def test_the_address_is_taken_from_what_the_server_prints(output, address):
    assert address_in(output) == address
