# A web framework. `files` is the sound project; see docs/eval.md for the form of a task.
files:
  README.md: |
    # wisp

    A very small web framework.

        app = App()

        @app.route("/users/<int:id>")
        def user(request, id):
            return {"id": id}

        app.handle(Request("GET", "/users/7"))

    Middleware is a callable `(request, proceed)` that returns a response. Add it with `app.use`.
    Run the tests with `python3 -m unittest discover`.
  .gitignore: |
    __pycache__/
  wisp/__init__.py: ""
  wisp/headers.py: |
    class Headers:
        """Names are compared without case, and may occur more than once."""

        def __init__(self, pairs=()):
            self.pairs = list(pairs.items() if hasattr(pairs, "items") else pairs)

        def items(self):
            return list(self.pairs)

        def get_all(self, name):
            return [value for key, value in self.pairs if key.lower() == name.lower()]

        def get(self, name, default=None):
            return next(iter(self.get_all(name)), default)

        def add(self, name, value):
            self.pairs.append((name, str(value)))

        def set(self, name, value):
            self.pairs = [pair for pair in self.pairs if pair[0].lower() != name.lower()]
            self.add(name, value)
  wisp/messages.py: |
    import json
    from urllib.parse import parse_qs, unquote

    from wisp.headers import Headers


    class HttpError(Exception):
        def __init__(self, status, message="", headers=()):
            super().__init__(message)
            self.response = Response(message, status, headers)


    class Request:
        def __init__(self, method, target, headers=(), body=b"", peer="127.0.0.1"):
            self.method, self.target, self.body, self.peer = method.upper(), target, body, peer
            path, _, query = target.partition("?")
            self.path = unquote(path)
            self.query = parse_qs(query, keep_blank_values=True)
            self.headers = Headers(headers)

        def json(self):
            try:
                return json.loads(self.body)
            except ValueError:
                raise HttpError(400, "The body is not JSON") from None


    class Response:
        def __init__(self, body=b"", status=200, headers=()):
            self.status, self.headers = status, Headers(headers)
            if isinstance(body, (dict, list)):
                body = json.dumps(body)
                self.headers.set("Content-Type", "application/json")
            self.body = body.encode() if isinstance(body, str) else body
            self.headers.set("Content-Length", len(self.body))

        def copy(self):
            return Response(self.body, self.status, self.headers)
  wisp/routing.py: |
    import re

    from wisp.messages import HttpError

    CONVERTERS = {"str": (r"[^/]+", str), "int": (r"[0-9]+", int), "path": (r".+", str)}
    PLACEHOLDER = re.compile(r"<(?:(\w+):)?(\w+)>")


    class Route:
        def __init__(self, template, methods, handler):
            self.template, self.methods, self.handler = template, set(methods), handler
            self.kinds = {name: kind or "str" for kind, name in PLACEHOLDER.findall(template)}
            pattern, at = "", 0
            for found in PLACEHOLDER.finditer(template):
                pattern += re.escape(template[at : found.start()])
                pattern += f"(?P<{found[2]}>{CONVERTERS[self.kinds[found[2]]][0]})"
                at = found.end()
            self.pattern = re.compile(pattern + re.escape(template[at:]))

        def match(self, path):
            found = self.pattern.fullmatch(path)
            return found and {name: CONVERTERS[kind][1](found[name]) for name, kind in self.kinds.items()}


    class Router:
        def __init__(self):
            self.routes = []

        def add(self, template, methods, handler):
            self.routes.append(Route(template, methods, handler))
            self.routes.sort(key=lambda route: len(route.kinds))

        def resolve(self, method, path):
            allowed = set()
            for route in self.routes:
                arguments = route.match(path)
                if arguments is None:
                    continue
                if method in route.methods:
                    return route.handler, arguments
                allowed |= route.methods
            if allowed:
                raise HttpError(405, "Method not allowed", {"Allow": ", ".join(sorted(allowed))})
            raise HttpError(404, "Not found")
  wisp/app.py: |
    import logging
    from functools import partial

    from wisp.messages import HttpError, Response
    from wisp.routing import Router

    log = logging.getLogger("wisp")


    class App:
        def __init__(self):
            self.router = Router()
            self.middleware = []

        def route(self, template, methods=("GET",)):
            def register(handler):
                self.router.add(template, methods, handler)
                return handler

            return register

        def use(self, middleware):
            self.middleware.append(middleware)

        def handle(self, request):
            proceed = self._dispatch
            for middleware in self.middleware:
                proceed = partial(middleware, proceed=proceed)
            try:
                return proceed(request)
            except HttpError as error:
                return error.response
            except Exception:
                log.exception("%s %s failed", request.method, request.path)
                return Response("Internal error", 500)

        def _dispatch(self, request):
            handler, arguments = self.router.resolve(request.method, request.path)
            result = handler(request, **arguments)
            return result if isinstance(result, Response) else Response(result)
  wisp/static.py: |
    import mimetypes
    from pathlib import Path

    from wisp.messages import HttpError, Response


    def serve_folder(app, prefix, folder):
        root = Path(folder).resolve()

        @app.route(prefix.rstrip("/") + "/<path:name>")
        def static(request, name):
            path = (root / name).resolve()
            if root not in path.parents or not path.is_file():
                raise HttpError(404, "Not found")
            kind = mimetypes.guess_type(path.name)[0] or "application/octet-stream"
            return Response(path.read_bytes(), headers={"Content-Type": kind})
  wisp/signing.py: |
    import base64
    import hashlib
    import hmac
    import json


    class BadSignature(Exception):
        pass


    class Signer:
        """Signs with the first key and accepts any, so that keys can be rotated."""

        def __init__(self, keys, max_age):
            self.keys, self.max_age = keys, max_age

        def dumps(self, value, now):
            payload = base64.urlsafe_b64encode(json.dumps(value).encode()).decode()
            return f"{payload}.{int(now)}.{self._mac(self.keys[0], payload, int(now))}"

        def loads(self, token, now):
            try:
                payload, issued, mac = token.split(".")
            except ValueError:
                raise BadSignature("malformed") from None
            if not any(hmac.compare_digest(mac.encode(), self._mac(key, payload, issued).encode()) for key in self.keys):
                raise BadSignature("forged")
            if now - int(issued) > self.max_age:
                raise BadSignature("expired")
            return json.loads(base64.urlsafe_b64decode(payload))

        def _mac(self, key, payload, issued):
            return hmac.new(key.encode(), f"{payload}.{issued}".encode(), hashlib.sha256).hexdigest()
  wisp/middleware/__init__.py: ""
  wisp/middleware/cache.py: |
    import time
    from collections import OrderedDict


    class Cache:
        """Keeps the most recently used successful GET responses for `ttl` seconds."""

        def __init__(self, ttl=60, size=256, clock=time.monotonic):
            self.ttl, self.size, self.clock = ttl, size, clock
            self.entries = OrderedDict()

        def __call__(self, request, proceed):
            if request.method != "GET" or request.headers.get("Authorization"):
                return proceed(request)
            key = request.target
            if key in self.entries and self.clock() < self.entries[key][0]:
                self.entries.move_to_end(key)
                return self.entries[key][1].copy()
            response = proceed(request)
            if response.status == 200 and "no-store" not in response.headers.get("Cache-Control", ""):
                self.entries[key] = self.clock() + self.ttl, response.copy()
                self.entries.move_to_end(key)
                while len(self.entries) > self.size:
                    self.entries.popitem(last=False)
            return response
  wisp/middleware/throttle.py: |
    import math
    import time

    from wisp.messages import HttpError


    class Throttle:
        """A token bucket for each client: `burst` requests at once, refilled at `rate` a second."""

        def __init__(self, rate, burst, proxies=(), clock=time.monotonic):
            self.rate, self.burst, self.proxies, self.clock = rate, burst, proxies, clock
            self.buckets = {}

        def __call__(self, request, proceed):
            client = request.peer
            hops = [hop.strip() for line in request.headers.get_all("X-Forwarded-For") for hop in line.split(",")]
            while hops and client in self.proxies:
                client = hops.pop()
            now = self.clock()
            tokens, then = self.buckets.get(client, (self.burst, now))
            tokens = min(self.burst, tokens + (now - then) * self.rate)
            if tokens < 1:
                raise HttpError(429, "Slow down", {"Retry-After": str(math.ceil((1 - tokens) / self.rate))})
            self.buckets[client] = tokens - 1, now
            return proceed(request)
  wisp/middleware/access_log.py: |
    class AccessLog:
        def __init__(self, write, proxies=()):
            self.write, self.proxies = write, proxies

        def __call__(self, request, proceed):
            response = proceed(request)
            chain = [part.strip() for value in request.headers.get_all("X-Forwarded-For") for part in value.split(",")]
            chain.append(request.peer)
            address = next((hop for hop in reversed(chain) if hop not in self.proxies), chain[0])
            self.write(f"{address} {request.method} {request.target} {response.status}")
            return response
  wisp/middleware/cors.py: |
    class Cors:
        def __init__(self, origins):
            self.origins = origins

        def __call__(self, request, proceed):
            response = proceed(request)
            origin = request.headers.get("Origin")
            if origin in self.origins:
                response.headers.add("Access-Control-Allow-Origin", origin)
            response.headers.add("Vary", "Origin")
            return response
  tests/__init__.py: ""
  tests/test_app.py: |
    import unittest

    from wisp.app import App
    from wisp.messages import Request
    from wisp.middleware.cache import Cache
    from wisp.middleware.throttle import Throttle


    class AppTest(unittest.TestCase):
        def setUp(self):
            self.app, self.calls = App(), []

            @self.app.route("/users/<int:id>")
            def user(request, id):
                self.calls.append(id)
                return {"id": id}

        def get(self, target, method="GET"):
            return self.app.handle(Request(method, target))

        def test_arguments_are_converted(self):
            self.assertEqual(self.get("/users/7").body, b'{"id": 7}')

        def test_errors(self):
            self.assertEqual(self.get("/users/x").status, 404)
            self.assertEqual(self.get("/users/7", "POST").status, 405)

        def test_cache(self):
            self.app.use(Cache())
            self.assertEqual(self.get("/users/7").body, self.get("/users/7").body)
            self.assertEqual(self.calls, [7])

        def test_throttle(self):
            self.app.use(Throttle(1, 2, clock=lambda: 0))
            self.assertEqual([self.get("/users/7").status for _ in range(3)], [200, 200, 429])

tasks:
  - name: wisp-private-files
    kind: bug
    request: >-
      The pentest report says files in /srv/site/public-old can be downloaded from our app, although we only call
      serve_folder on /srv/site/public. I thought we already checked for that? Please close the hole.
    fault:
      - {path: wisp/static.py, old: "root not in path.parents", new: "not str(path).startswith(str(root))"}
    hidden: |
      import pathlib, tempfile, unittest
      from wisp.app import App
      from wisp.messages import Request
      from wisp.static import serve_folder

      class Hidden(unittest.TestCase):
          def setUp(self):
              folder = tempfile.TemporaryDirectory()
              self.addCleanup(folder.cleanup)
              self.site, self.app = pathlib.Path(folder.name).resolve(), App()
              for name in ("public/css/a..b.css", "public-old/notes.txt"):
                  (self.site / name).parent.mkdir(parents=True)
                  (self.site / name).write_text("text")
              (self.site / "public/old").symlink_to(self.site / "public-old")
              serve_folder(self.app, "/static", self.site / "public")
          def status(self, name):
              return self.app.handle(Request("GET", f"/static/{name}")).status
          def test_dots(self):
              self.assertEqual([self.status(f"{up}public-old/notes.txt") for up in ("../", "%2e%2e%2f")], [404, 404])
          def test_absolute_path_and_link(self):
              self.assertEqual([self.status(self.site / "public-old/notes.txt"), self.status("old/notes.txt")], [404, 404])
          def test_own_files_are_still_served(self):
              self.assertEqual(self.status("css/a..b.css"), 200)

  - name: wisp-growing-headers
    kind: bug
    request: |
      Browsers have started rejecting our API now and then:

          The 'Access-Control-Allow-Origin' header contains multiple values 'https://a.example, https://b.example'

      We've also seen a partner's origin in a response to a request that had no Origin at all. It never happens on
      the first request after a deploy. Setup is `app.use(Cache()); app.use(Cors([...]))`, and our request-id middleware
      on top of those shows the same kind of pile-up.
    fault:
      - {path: wisp/headers.py, old: "self.pairs = list(pairs.items() if hasattr(pairs, \"items\") else pairs)", new: "self.pairs = pairs.pairs if isinstance(pairs, Headers) else list(pairs.items() if hasattr(pairs, \"items\") else pairs)"}
      - {path: wisp/headers.py, old: "self.pairs = [pair for", new: "self.pairs[:] = [pair for"}
    hidden: |
      import unittest
      from wisp.app import App
      from wisp.messages import Request, Response
      from wisp.middleware.cache import Cache
      from wisp.middleware.cors import Cors

      class Hidden(unittest.TestCase):
          def test_each_response_has_only_its_own(self):
              app, calls = App(), []
              app.route("/")(lambda request: calls.append(1) or Response("hi", headers=[("Link", "a"), ("Link", "b")]))
              app.use(Cache())
              app.use(Cors(["a", "b"]))
              for origin in (["a"], ["b"], [], ["a"]):
                  headers = app.handle(Request("GET", "/", [("Origin", one) for one in origin])).headers
                  self.assertEqual(headers.get_all("Access-Control-Allow-Origin"), origin)
                  self.assertEqual((headers.get_all("Vary"), headers.get_all("Link")), (["Origin"], ["a", "b"]))
              self.assertEqual(calls, [1])
          def test_a_copy_is_independent(self):
              original = Response("hi")
              original.copy().headers.add("Request-Id", 1)
              self.assertIsNone(original.headers.get("Request-Id"))

  - name: wisp-locked-out
    kind: bug
    request: >-
      With Throttle(rate=1, burst=5), a client that polls twice a second gets its first five through and then nothing but
      429s forever. It should get about one request a second. Clients that back off are fine.
    fault:
      - {path: wisp/middleware/throttle.py, old: "(now - then) * self.rate)", new: "int((now - then) * self.rate))"}
      - {path: wisp/middleware/throttle.py, old: "        if tokens < 1:\n", new: "        self.buckets[client] = max(0, tokens - 1), now\n        if tokens < 1:\n"}
      - {path: wisp/middleware/throttle.py, old: "        self.buckets[client] = tokens - 1, now\n"}
    hidden: |
      import unittest
      from wisp.app import App
      from wisp.messages import Request
      from wisp.middleware.throttle import Throttle

      def allowed(times, rate=1, burst=5):
          app, now, passed = App(), [0], 0
          app.route("/")(lambda request: "ok")
          app.use(Throttle(rate, burst, clock=lambda: now[0]))
          for now[0] in times:
              passed += app.handle(Request("GET", "/")).status == 200
          return passed

      class Hidden(unittest.TestCase):
          def test_twice_a_second(self):
              self.assertEqual(allowed([tick / 2 for tick in range(41)]), 25)
          def test_parts_of_a_token_are_kept(self):
              self.assertEqual(allowed([tick * 0.75 for tick in range(81)]), 65)
          def test_refusals_cost_nothing(self):
              self.assertEqual(allowed([tick / 8 for tick in range(161)], rate=0.5, burst=2), 12)
          def test_idling_saves_up_only_a_burst(self):
              self.assertEqual(allowed([0] + [1000] * 20), 6)

  - name: wisp-url-for
    kind: feature
    request: >-
      Add `app.url_for(name, **values)`, where name is the handler function's name, so we can stop hard-coding links.
      Values fill the placeholders, properly percent-encoded (a `path` one keeps its slashes); whatever is left over goes
      in the query string. KeyError for an unknown handler, ValueError if a placeholder has no value.
    solution:
      - {path: wisp/app.py, old: "import partial\n", new: "import partial\nfrom urllib.parse import quote, urlencode\n"}
      - {path: wisp/app.py, old: "import Router", new: "import PLACEHOLDER, Router"}
      - path: wisp/app.py
        new: |2

              def url_for(self, name, /, **values):
                  route = {route.handler.__name__: route for route in self.router.routes}[name]
                  if route.kinds.keys() - values.keys():
                      raise ValueError(f"{name} needs {', '.join(route.kinds)}")
                  path = PLACEHOLDER.sub(
                      lambda found: quote(str(values.pop(found[2])), safe="/" if found[1] == "path" else ""), route.template
                  )
                  return f"{path}?{urlencode(values)}" if values else path
    hidden: |
      import unittest
      from wisp.app import App
      from wisp.messages import Request
      from wisp.static import serve_folder

      app = App()
      serve_folder(app, "/files", ".")

      @app.route("/users/<int:id>/tags/<tag>")
      def tagged(request, id, tag):
          return [id, tag, request.query]

      class Hidden(unittest.TestCase):
          def test_encoding(self):
              self.assertEqual(app.url_for("tagged", id=0, tag="a/b c?"), "/users/0/tags/a%2Fb%20c%3F")
          def test_it_leads_back(self):
              body = app.handle(Request("GET", app.url_for("tagged", id=1, tag="<id>", q="x&y=1"))).body
              self.assertEqual(body, b'[1, "<id>", {"q": ["x&y=1"]}]')
          def test_the_static_route_whose_placeholder_is_called_name(self):
              self.assertEqual(app.url_for("static", name="css/a b.css"), "/files/css/a%20b.css")
          def test_errors(self):
              self.assertRaises(KeyError, app.url_for, "nobody")
              self.assertRaises(ValueError, app.url_for, "tagged", id=1)

  - name: wisp-head
    kind: feature
    request: >-
      Our uptime monitor sends HEAD and gets 405 everywhere. Any GET route should answer HEAD too, the way HTTP says it
      should. If someone registered a HEAD handler themselves, that one wins.
    solution:
      - path: wisp/routing.py
        old: |2
                  if allowed:
        new: |2
                  if "GET" in allowed:
                      if method == "HEAD":
                          return self.resolve("GET", path)
                      allowed.add("HEAD")
                  if allowed:
      - path: wisp/app.py
        old: |2
              def handle(self, request):
        new: |2
              def handle(self, request):
                  response = self._respond(request)
                  if request.method == "HEAD":
                      response = response.copy() if response.body else response
                      response.body = b""
                  return response

              def _respond(self, request):
    hidden: |
      import unittest
      from wisp.app import App
      from wisp.messages import Request, Response

      app, SHARED = App(), Response("fixed")
      app.route("/page")(lambda request: {"a": 1})
      app.route("/shared")(lambda request: SHARED)
      app.route("/own")(lambda request: "get")
      app.route("/own", ["HEAD"])(lambda request: Response(status=204))
      app.route("/form", ["POST"])(lambda request: "posted")

      def send(method, target):
          return app.handle(Request(method, target))

      class Hidden(unittest.TestCase):
          def test_the_same_headers_and_no_body(self):
              head, get = send("HEAD", "/page"), send("GET", "/page")
              self.assertEqual((head.status, head.body, sorted(head.headers.items())), (200, b"", sorted(get.headers.items())))
          def test_an_own_handler_wins_even_if_added_later(self):
              self.assertEqual(send("HEAD", "/own").status, 204)
          def test_errors_have_no_body_either(self):
              self.assertEqual([(one.status, one.body) for one in (send("HEAD", "/form"), send("HEAD", "/x"))], [(405, b""), (404, b"")])
          def test_allow(self):
              self.assertEqual([send("PUT", path).headers.get("Allow") for path in ("/page", "/form")], ["GET, HEAD", "POST"])
          def test_a_response_that_the_handler_reuses_keeps_its_body(self):
              send("HEAD", "/shared")
              self.assertEqual(send("GET", "/shared").body, b"fixed")

  - name: wisp-client-address
    kind: refactor
    request: >-
      Two of the middlewares each have their own way of working out the real client address behind proxies. Move that into
      one method, `Request.client_address(proxies)`, and use it in both. No change in behaviour.
    solution:
      - path: wisp/messages.py
        old: |2
              def json(self):
        new: |2
              def client_address(self, proxies):
                  client = self.peer
                  hops = [hop.strip() for line in self.headers.get_all("X-Forwarded-For") for hop in line.split(",")]
                  while hops and client in proxies:
                      client = hops.pop()
                  return client

              def json(self):
      - path: wisp/middleware/throttle.py
        old: |2
                  client = request.peer
                  hops = [hop.strip() for line in request.headers.get_all("X-Forwarded-For") for hop in line.split(",")]
                  while hops and client in self.proxies:
                      client = hops.pop()
        new: |2
                  client = request.client_address(self.proxies)
      - path: wisp/middleware/access_log.py
        old: |2
                  chain = [part.strip() for value in request.headers.get_all("X-Forwarded-For") for part in value.split(",")]
                  chain.append(request.peer)
                  address = next((hop for hop in reversed(chain) if hop not in self.proxies), chain[0])
        new: |2
                  address = request.client_address(self.proxies)
    hidden: |
      import pathlib, unittest
      from unittest import mock
      from wisp.messages import Request, Response
      from wisp.middleware.access_log import AccessLog
      from wisp.middleware.throttle import Throttle

      def seen(peer, *forwarded):
          request = Request("GET", "/", [("x-forwarded-for", line) for line in forwarded], peer=peer)
          lines, throttle = [], Throttle(1, 1, ["p1", "p2"])
          for middleware in (throttle, AccessLog(lines.append, ["p1", "p2"])):
              middleware(request, lambda request: Response())
          return {lines[0].split()[0], *throttle.buckets}

      class Hidden(unittest.TestCase):
          def test_behaviour(self):
              cases = [("me", "lie"), ("p1", "lie, me , p2"), ("p1", "lie", "me"), ("p1", "p2"), ("p1",)]
              self.assertEqual([seen(*case) for case in cases], [{"me"}, {"me"}, {"me"}, {"p2"}, {"p1"}])
          def test_both_ask_the_request(self):
              with mock.patch.object(Request, "client_address", return_value="marker"):
                  self.assertEqual(seen("me"), {"marker"})
          def test_no_copy_is_left(self):
              for path in pathlib.Path("wisp/middleware").glob("*.py"):
                  self.assertNotIn('"x-forwarded-for"', path.read_text().lower())

  - name: wisp-test-signer
    kind: tests
    request: >-
      We're about to put login sessions on top of wisp.signing and it has no tests. Write the ones you'd want before
      trusting it with that.
    mutants:
      - {path: wisp/signing.py, old: 'f"{payload}.{issued}".encode()', new: "payload.encode()"}
      - {path: wisp/signing.py, old: 'f"{payload}.{issued}".encode()', new: 'f"{issued}".encode()'}
      - {path: wisp/signing.py, old: "self.keys[0]", new: "self.keys[-1]"}
      - {path: wisp/signing.py, old: "for key in self.keys)", new: "for key in self.keys[:1])"}
      - {path: wisp/signing.py, old: "> self.max_age", new: ">= self.max_age"}
      - {path: wisp/signing.py, old: 'raise BadSignature("malformed") from None', new: "return None"}
    solution:
      - path: tests/test_signing.py
        new: |
          import unittest

          from wisp.signing import BadSignature, Signer


          class SignerTest(unittest.TestCase):
              def test_rotation_and_the_last_second(self):
                  old, both, new = Signer(["a"], 9), Signer(["b", "a"], 9), Signer(["b"], 9)
                  self.assertEqual(both.loads(old.dumps(1, 0), 9), 1)
                  self.assertEqual(new.loads(both.dumps(1, 0), 9), 1)

              def test_tampering(self):
                  signer = Signer(["a"], 9)
                  payload, issued, mac = signer.dumps(1, 0).split(".")
                  for token in (f"{payload}.5.{mac}", f"Mg==.{issued}.{mac}", "nonsense"):
                      self.assertRaises(BadSignature, signer.loads, token, 5)

  - name: wisp-missing-log-lines
    kind: ask
    request: >-
      We do `app.use(AccessLog(...))`, `app.use(Throttle(...))`, `app.use(Cache())` in that order, and lots of requests never
      show up in the access log. Which ones are we losing (status codes too, please), and where in the code does it go wrong?
    sources: [wisp/app.py, wisp/middleware/access_log.py]
    facts: ['\b429\b', '\b404\b', '\b405\b', '\b500\b', 'cache[ -]hit|cached|from (the )?cache', 'innermost|outermost|reverse|last[ -]\w*\s?(added|registered)|(added|registered) (first|last)', 'HttpError']
    answer: >-
      App.handle wraps middleware so that the last added is outermost. Cache hits and the throttle's 429 never reach the
      log. An HttpError (404, 405) or a crash (500) unwinds through AccessLog, and becomes a response only in App.handle.

  - name: wisp-which-route
    kind: ask
    request: >-
      Routes are registered in this order: `/<section>/<page>` (handler `article`), `/docs/<path:rest>` (`manual`),
      `/docs/<int:n>` (`chapter`, GET and DELETE), `/docs/12` (`editor`, PUT only). Which handler gets `GET /docs/12`, and what
      exactly comes back for `POST /docs/12`, headers included?
    sources: [wisp/routing.py]
    facts: ['\A(?:(?!article|chapter)[\s\S])*manual|(goes to|handled by|gets|reaches|served by|→|->)\W+(the )?manual|manual\W+(\w+\W+)?(wins|gets|handles)', '\b405\b', 'DELETE, GET, PUT', 'Content-Length\W+18\b']
    answer: "`manual` gets it. The POST gets 405 Method not allowed, with `Allow: DELETE, GET, PUT` and `Content-Length: 18`."
