import shutil
import ssl
import subprocess

import httpx2
import pytest

from forge_tui.base.http import connection_advice, http_client
from forge_tui.base.network import proxy_for
from tests.support.loopback import Handler, Loopback


class SaysWhatItWasAsked(Handler):
    def do_GET(self):
        self.reply(200, {}, self.path.encode())


class SocksServer(SaysWhatItWasAsked):
    """Accepts a SOCKS 5 connection to a named host, and then answers in its place."""

    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\x05\x00")
        self.rfile.read(self.rfile.read(5)[4] + 2)
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        super().handle()


@pytest.mark.parametrize(
    ("no_proxy", "host", "is_direct"),
    [
        *(("", host, True) for host in ("localhost", "a.localhost", "127.0.0.2", "[::1]", "0.0.0.0")),
        *((entry, "api.lab.test", True) for entry in ("*", "LAB.test", ".lab.test", "*.lab.test", "x, lab.test:443")),
        *((entry, "api.lab.test", False) for entry in ("", "ab.test", "lab.test:80", "[::1],fd12::/48,[,a:b:c,.")),
        *((entry, "[fd12::5]:8", True) for entry in ("fd12::/48", "[fd12::5]", "[fd12::5]:8", "fd12:0::5")),
        ("10.0.0.0/8", "10.1.2.3", True),
        ("10.0.0.0/8", "11.1.2.3", False),
    ],
)
def test_this_machine_and_what_no_proxy_covers_are_reached_directly(monkeypatch, no_proxy, host, is_direct):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert proxy_for(f"https://{host}/v1") == (None if is_direct else ("http://proxy.test:3128", "HTTPS_PROXY"))


@pytest.mark.parametrize(
    ("handler", "scheme", "asked"), [(SaysWhatItWasAsked, "http", "http://lab.test/a"), (SocksServer, "socks", "/a")]
)
async def test_a_request_goes_through_an_http_or_a_socks_proxy(monkeypatch, handler, scheme, asked):
    with Loopback(handler) as proxy:
        monkeypatch.setenv("all_proxy", proxy.origin.replace("http", scheme))
        async with http_client() as http:
            assert (await http.get("http://lab.test/a")).text == asked


async def test_a_proxy_that_cannot_be_used_is_named_without_its_password(monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "socks4://me:unsayable@127.0.0.1:1")
    async with http_client() as http:
        with pytest.raises(httpx2.ProxyError, match=r"^HTTP_PROXY is not an http, https or socks5 address$") as raised:
            await http.get("http://lab.test")
    assert "Check the proxy in HTTP_PROXY" in connection_advice(raised.value, "http://lab.test", "SETTING")


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
async def test_a_companys_certificate_is_trusted_once_a_variable_names_it(tmp_path, monkeypatch):
    words = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out crt -subj /CN=a"
    subprocess.run([*words.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True)
    server, tls = Loopback(SaysWhatItWasAsked), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "crt", tmp_path / "key")
    server.socket, url = tls.wrap_socket(server.socket, server_side=True), server.origin.replace("http", "https")

    async def outcome(**variables):
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, str(tmp_path / value))
            try:
                async with http_client() as http:
                    return (await http.get(url)).text
            except httpx2.ConnectError as error:
                return connection_advice(error, url, "SETTING")

    with server:
        assert "name its file in SSL_CERT_FILE" in await outcome()
        assert "Correct REQUESTS_CA_BUNDLE" in await outcome(REQUESTS_CA_BUNDLE="missing")
        assert await outcome(SSL_CERT_FILE="missing", NODE_EXTRA_CA_CERTS="crt") == "/"
