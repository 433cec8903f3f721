"""A loopback GitHub, GitLab or Gitea with one project: its REST API, and real git over HTTP. Both want the token.

with MockHost(folder, "github") as site:
    site.adopt(repo)                                      # It becomes `origin`; `site.env` has the login.
    site.faults.append(Fault("POST", "/pulls", 502))      # The next such request.
"""

import base64
import json
import os
import re
import subprocess
import threading
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.loopback import Handler, Loopback

TOKEN = "dummy-token-0123456789abcdef"
PAGE = 2
PEOPLE = {"writer": 1, "outsider": 2, "reporter": 3}
_ROOTS = {
    "github": "/api/v3/repos/team/shop",
    "gitlab": "/api/v4/projects/team%2Fshop",
    "gitea": "/api/v1/repos/team/shop",
}
_VARIABLES = {
    "github": ("GH_HOST", "GH_ENTERPRISE_TOKEN"),
    "gitlab": ("GITLAB_HOST", "GITLAB_TOKEN"),
    "gitea": ("GITEA_HOST", "GITEA_TOKEN"),
}


@dataclass
class Fault:
    """With no status the connection is closed. `after` is called once the request has had its effect."""

    method: str
    path: str
    status: int = 0
    message: str = "Refused"
    headers: dict = field(default_factory=dict)
    after: object = None


@dataclass
class Pull:
    number: int
    title: str
    body: str
    head: str
    base: str = "main"
    draft: bool = False
    is_open: bool = True
    in_fork: bool = False
    comments: list = field(default_factory=list)  # Of (author, text), or (author, text, path, line).


class MockHost(Loopback):
    def __init__(self, folder, kind="github"):
        super().__init__(_Handler)
        self.kind, self.bare, self.token = kind, folder / "site/team/shop.git", TOKEN
        self.pulls, self.faults, self.exchanges = [], [], []
        self.issues = {}  # By number: (title, body, who labelled it).
        self.lock = threading.Lock()
        self.url, self.root = f"{self.origin}/team/shop", _ROOTS[kind]
        self.env = dict(zip(_VARIABLES[kind], (self.origin, TOKEN), strict=True))

    def adopt(self, repo):
        # Of two pushes to one ref the second waits its turn, as on a real site. Git alone would wait 0.1 s.
        repo.git("clone", "-q", "--bare", "--template=", "-c", "core.filesRefLockTimeout=60000", ".", str(self.bare))
        repo.git("remote", "add", "origin", f"{self.url}.git")

    def git(self, *args):
        return subprocess.check_output(["git", *args], cwd=self.bare, text=True).rstrip()

    def link(self, number):
        pulls = {"github": "pull", "gitlab": "-/merge_requests", "gitea": "pulls"}[self.kind]
        return f"{self.url}/{'-/' * (self.kind == 'gitlab') + 'issues' if number in self.issues else pulls}/{number}"

    def answer(self, method, path, query, body):
        """The status and the data."""
        name, number, rest = re.fullmatch(r"/?([a-z_]*)(?:/(\d+))?(.*)", path).groups()
        pull = next((pull for pull in self.pulls if str(pull.number) == number), None)
        if name == ("merge_requests" if self.kind == "gitlab" else "pulls") and not rest and (pull or not number):
            return self._about_pulls(method, pull, body)
        if name == "issues" and number and int(number) in self.issues and not rest:
            return 200, self._issue(int(number))
        found = (self._gitlab if self.kind == "gitlab" else self._github)(name, number, rest, pull, query)
        return (404, {"message": "Not Found"}) if found is None else (200, found)

    def _about_pulls(self, method, pull, body):
        text = "description" if self.kind == "gitlab" else "body"
        if method == "POST":
            head, base = (
                body[key] for key in (("source_branch", "target_branch") if text != "body" else ("head", "base"))
            )
            is_known = {head, base} <= set(self.git("branch", "--format=%(refname:short)").split())
            if not is_known or any(old.is_open and old.head == head and not old.in_fork for old in self.pulls):
                return 422 if self.kind == "github" else 409, {"message": "Validation Failed"}
            draft = body.get("draft") if self.kind == "github" else body["title"].startswith(("Draft:", "WIP:"))
            self.pulls.append(Pull(100 + len(self.pulls), body["title"], body[text], head, base, draft))
            return 201, self._pull(self.pulls[-1])
        if method == ("PUT" if self.kind == "gitlab" else "PATCH"):
            pull.body = body[text]
        return 200, self._pull(pull) if pull else [self._pull(pull) for pull in self.pulls[::-1] if pull.is_open]

    def _issue(self, number, title=None, body=None):
        title, body = self.issues.get(number, (title, body))[:2]
        names = ("iid", "web_url", "description") if self.kind == "gitlab" else ("number", "html_url", "body")
        return dict(zip((*names, "title"), (number, self.link(number), body or None, title), strict=True))

    def _pull(self, pull):
        common, source = self._issue(pull.number, pull.title, pull.body), 2 if pull.in_fork else 1
        if self.kind == "gitlab":
            ends = {"source_branch": pull.head, "target_branch": pull.base}
            state = "opened" if pull.is_open else "closed"
            return common | ends | {"state": state, "source_project_id": source, "target_project_id": 1}
        ends = {"head": {"ref": pull.head, "repo": {"id": source}}, "base": {"ref": pull.base, "repo": {"id": 1}}}
        return common | ends | {"state": "open" if pull.is_open else "closed"}

    def _github(self, name, _number, rest, pull, _query):
        """Each comment on a line comes in a review of its own."""
        position = "line" if self.kind == "github" else "position"
        remarks = [
            {"id": index, "user": {"login": author}, "body": text} | dict(zip(("path", position), place, strict=False))
            for index, (author, text, *place) in enumerate(pull.comments if pull else ())
        ]
        reviews = [
            {"id": on["id"], "user": on["user"], "body": "", "state": "COMMENTED"} for on in remarks if "path" in on
        ]
        return {
            "": {"id": 1, "html_url": self.url, "default_branch": "main", "permissions": {"push": True}},
            "issues/comments": [remark for remark in remarks if "path" not in remark],
            "pulls/reviews": reviews,
            "pulls/comments": [on | {"pull_request_review_id": on["id"]} for on in remarks if "path" in on],
            # GitHub gives no line here.
            **{f"pulls/reviews/{on['id']}/comments": [{k: v for k, v in on.items() if k != "line"}] for on in remarks},
            "collaborators/writer/permission": {"permission": "write"},
            "collaborators/reporter/permission": {"permission": "read"},
            "assignees": [{"login": "writer"}],
        }.get(name + rest)

    def _gitlab(self, name, number, rest, pull, query):
        notes = [
            {"id": index, "author": {"id": PEOPLE[author]}, "body": text, "system": False}
            | ({"position": {"new_path": place[0], "new_line": place[1]}, "resolved": False} if place else {})
            for index, (author, text, *place) in enumerate(pull.comments if pull else ())
        ]
        noise = {"id": 999, "author": {"id": 1}, "body": "added 1 commit", "system": True}
        setter = PEOPLE.get(self.issues.get(int(number or 0), [""])[-1])
        labelled = [key for key, issue in self.issues.items() if issue[2:] and query.get("labels") == "forge-tui"]
        return {
            "": {"web_url": self.url, "default_branch": "main"},
            "merge_requests/discussions": [{"notes": [note]} for note in (*notes, noise)],
            "members/all/1": {"id": 1, "access_level": 30},
            "members/all/3": {"id": 3, "access_level": 20},
            "issues": [self._issue(key) for key in labelled],
            "issues/resource_label_events": [{"action": "add", "user": {"id": setter}, "label": {"name": "forge-tui"}}],
        }.get(name + rest)


class _Handler(Handler):
    def do_GET(self):
        site, url = self.server, urlsplit(self.path)
        body = self.read_body()
        with site.lock:
            fault = next((f for f in site.faults if f.method == self.command and f.path in self.path), None)
            if fault:
                site.faults.remove(fault)
        if not fault or fault.after:
            reply = self._api(site, url, body) if url.path.startswith("/api/") else self._git(site, url, body)
        if not fault:
            self.reply(*reply)
        elif fault.after:
            fault.after()
        elif fault.status:
            self.reply(fault.status, fault.headers, json.dumps({"message": fault.message}).encode())

    do_POST = do_PUT = do_PATCH = do_GET

    def _api(self, site, url, raw):
        given, query, body = self.headers["Authorization"], dict(parse_qsl(url.query)), json.loads(raw or "null")
        if given != f"Bearer {site.token}":
            return 401, {}, json.dumps({"message": f"Bad credentials: {given}"}).encode()
        with site.lock:
            status, data = site.answer(self.command, url.path.removeprefix(site.root), query, body)
        headers, page = {}, int(query.get("page", 1))
        if isinstance(data, list):
            if data[page * PAGE :]:
                headers["Link"] = f'<{site.origin}{url.path}?{urlencode(query | {"page": page + 1})}>; rel="next"'
            data = data[(page - 1) * PAGE : page * PAGE]
        site.exchanges.append((self.command, url.path, query, body, status, data))
        return status, headers, json.dumps(data).encode()

    def _git(self, site, url, body):
        if self.headers["Authorization"] != f"Basic {base64.b64encode(f'oauth2:{site.token}'.encode()).decode()}":
            return 401, {"WWW-Authenticate": 'Basic realm="site"'}, b""
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(site.bare.parents[1]),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "writer",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        done = subprocess.run(["git", "http-backend"], input=body, env=variables, capture_output=True, timeout=60)
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("Status", "200")[:3]), headers, content
