"""The redactor. Every secret here is made up, and is put together so that no scanner takes it for a real one."""

import random
import string
import time
from base64 import b64encode
from urllib.parse import quote

import pytest

from forge_tui.base.redaction.redactor import Redactor, StreamRedactor
from forge_tui.base.redaction.secret_names import HIDDEN
from forge_tui.base.redaction.secret_values import is_template
from forge_tui.sandbox.output_capture import LOG_BYTES, OutputCapture

KEY = "-----BEGIN RSA PRIVATE" + " KEY-----\n{0}{0}\n{0}==\n-----END RSA PRIVATE KEY-----"
FORMS = [
    *(
        "ghp" + "_{}",
        "glpat" + "-{}",
        "sk-ant" + "-{}",
        "npm" + "_{}",
        "sk_live" + "_{}",
        KEY,
        KEY.replace("\n", "\\n"),
    ),
    *("https://me:{}@git.invalid/a.git", "redis://:{}@cache:6379", "https://{}@git.invalid/a.git"),
    *("Authorization: Bearer {}", '"authorization": "Basic {}"', "-H 'X-Api-Key: {}'", "Cookie: session={}\n"),
    *(
        "PGPASSWORD={} psql",
        "export API_KEY='{}'",
        'DB_PASS="a b {}"',
        "--password={}",
        "--token {}",
        "mysql -u a -p{}",
    ),
    *("curl -s -u me:{} x.invalid", "https://x.invalid/?a=1&access_token={}&b=2", "//r.invalid/:_authToken={}"),
    *('api_key = "{}"', "client_secret: {}", "\x1b[31mghp" + "_{}\x1b[0m"),
]
ORDINARY = [
    'password = request.form["password"]',
    "connect(user=user, password=password, token=self.token, secret=make_secret(32))",
    "API_KEY=os.environ['API_KEY']; SECRET_KEY=settings.SECRET_KEY; TOKEN=$TOKEN; PASSWORD=${PASSWORD:-}",
    'headers = {"Authorization": f"Bearer {token}"}; authorization: AuthorizationHeader = None',
    "postgres://postgres:postgres@localhost/db postgres://user:password@host redis://:${PW}@x ssh://git@host:22/a",
    "http://localhost:8080/@scope/pkg https://{user}:{password}@host mailto:me@example.org",
    "SORT_KEY=name CACHE_KEY=users MAX_TOKENS=100000 USE_AUTH=true SSH_KEY=~/.ssh/id TOKEN_FILE=/run/secrets/token",
    "password: {{ .Values.password | b64enc }}\nsecretName: tls-cert-2024\ntoken: string;",
    "the --token option, a task-runner-with-a-very-long-name-that-goes-on-and-on, 12 passed in 0.31s",
    'START = "-----BEGIN PRIVATE KEY-----"\ndef parse_the_private_key_material(): ...',
    "AWS_ACCESS_KEY_ID=AKIAIOSFODNN7EXAMPLE password=password1 ITEM_KEY=item_1",
]


def made_up(chance):
    return "".join(chance.choice(letters) for letters in [string.ascii_uppercase, "123456789", "abcdefgh"] * 12)


def sample(chance):
    """A text with ordinary lines and secrets mixed, and the secrets."""
    secrets = [made_up(chance) for _ in range(4)]
    parts = [*chance.sample(ORDINARY, 3), *(chance.choice(FORMS).format(secret) for secret in secrets[1:]), secrets[0]]
    chance.shuffle(parts)
    redactor = Redactor()
    redactor.learn(secrets[:1])
    return redactor, "\n".join(parts), secrets


@pytest.mark.parametrize("form", FORMS)
def test_a_credential_is_hidden_and_its_surroundings_stay(form):
    secret = made_up(random.Random(form))
    hidden = Redactor().hide(f"İ before {form.format(secret)} after")
    assert secret[:12] not in hidden and secret[-12:] not in hidden and HIDDEN in hidden
    assert hidden.startswith("İ before ") and hidden.endswith(" after")
    assert hidden.count("\n") == form.count("\n")
    assert Redactor().hide(hidden) == hidden


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_source_is_left_alone(text):
    assert Redactor().hide(text) == text


def test_a_stream_gives_the_same_text_however_it_is_cut():
    for seed in range(150):
        chance = random.Random(seed)
        redactor, text, secrets = sample(chance)
        cuts = sorted(chance.sample(range(len(text)), chance.choice([3, 30, 200])))
        stream = StreamRedactor(redactor)
        pieces = [stream.add(text[start:end]) for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]
        whole = "".join([*pieces, stream.finish()])
        assert whole == redactor.hide(text), seed
        assert not any(secret[:10] in whole or secret[-10:] in whole for secret in secrets), seed


def test_a_known_value_is_hidden_in_an_address_and_in_base64_at_any_offset(monkeypatch):
    value = "made up/p@ss+word 4711"
    monkeypatch.setenv("SHOP_PASSWORD", value)
    encoded = [b64encode(f"{'u' * size}:{value}\n".encode()).decode() for size in range(3)]
    assert all(HIDDEN in Redactor().hide(form) for form in [value, quote(value, safe=""), *encoded])


def test_secret_files_give_their_secrets_and_not_their_defaults(repo):
    repo.commit({"app.env": "DB_PASSWORD=postgres\nSECRET_KEY=insecure-development-key\nAPI_TOKEN=a1b2c3d4e5f6\n"})
    private = "HOST=db.internal.invalid\nexport PASSWORD='correct horse battery' # mine\nHOOK=https://a.invalid/T0a1B2c3D4e5F6g7"
    repo.write({"deploy/prod/.env": private, "credentials.json": '{"user": "me", "password": "tr0ub4dor"}'})
    redactor = Redactor(repo.root)
    redactor.learn_secret_files()

    assert redactor.hide("a1b2c3d4e5f6, correct horse battery, tr0ub4dor, T0a1B2c3D4e5F6g7") == ", ".join([HIDDEN] * 4)
    assert HIDDEN not in redactor.hide("postgres SECRET_KEY=insecure-development-key HOST=db.internal.invalid")
    assert redactor.hide_contents(".env:HOST=db.internal.invalid") == f".env:{HIDDEN}"


def test_a_command_that_waits_for_approval_hides_nothing_that_could_run():
    command = "echo 'PASSWORD=';reboot;'' && TOKEN=abc123def456 make"
    assert Redactor().hide_words(command) == command.replace("abc123def456", HIDDEN)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("secret.yaml", "kind: Secret\ndata:\n  password: {{ .Values.password | b64enc | quote }}\n", True),
        ("secret.yaml", "kind: ExternalSecret\nspec:\n  data:\n    - secretKey: db\n      key: prod/db\n", True),
        (".npmrc", "engine-strict=true\n//r.invalid/:_authToken=${NPM_TOKEN}\n", True),
        ("secret.yaml", "kind: Secret\ndata:\n  url: {{ .Values.url }}\n  tls.crt: c2VjcmV0\n", False),
        ("secrets.yaml", "stripe: swordfish\n", False),
        (".npmrc", "//r.invalid/:_authToken=swordfish\n", False),
        (".env", "A={{ b }}\n", False),
    ],
)
def test_a_template_spells_out_no_value(name, text, expected):
    assert is_template(name, text) == expected


@pytest.mark.parametrize(
    "unit", ["a", "token=", "key", "://a:", "sk-", "eyJ", "-eyJ", "curl ", "--pass-", "PASSWORD='", KEY[:32], "bearer "]
)
def test_hostile_text_takes_time_in_proportion_to_its_size(unit):
    def seconds(size):
        text, began = unit * (size // len(unit)), time.process_time()
        stream = StreamRedactor(Redactor())
        stream.add(text), stream.finish()
        return time.process_time() - began

    assert seconds(160_000) < 24 * seconds(20_000) + 0.05


def test_the_end_of_a_flood_is_redacted_too(tmp_path):
    secret = made_up(random.Random(0))
    capture = OutputCapture(tmp_path, Redactor(), None)
    for chunk in [*[b".......\n" * 131_072] * (LOG_BYTES // 2**20 + 2), b"TOKEN=", f"{secret}\n".encode()]:
        capture.add(chunk)
    text, log = capture.finish()
    assert text.endswith(f"TOKEN={HIDDEN}\n") and secret not in log.read_text()


def test_keyword_arguments_that_name_variables_are_left_alone():
    code = "connect(token=self.token1, secret=base64_secret, access_token=oauth2_token)"
    assert Redactor().hide(code) == code
