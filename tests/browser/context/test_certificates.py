import socket
import ssl
import threading
from contextlib import asynccontextmanager, suppress

import pytest
import trustme

from tests.support.network import serving, splice, tls_for
from tests.support.site import Reply
from webhand import Browser, Toolbox
from webhand.errors import NavigationError

BINARIES = ["chromium-headless-shell", "chromium"]


@asynccontextmanager
async def untrusted(site):
    """The site over HTTPS, with a certificate from an unknown authority. Gives two addresses, on different hosts."""
    async with serving(
        lambda *streams: splice(*streams, site.port), tls_for(trustme.CA(), "localhost", "127.0.0.1")
    ) as port:
        yield f"https://localhost:{port}", f"https://127.0.0.1:{port}"


@pytest.mark.parametrize("executable", BINARIES)
async def test_a_bad_certificate_is_accepted_from_the_named_hosts_alone(site, executable):
    async with (
        untrusted(site) as (named, other),
        Browser(insecure_hosts=["localhost"], executable=executable) as browser,
        browser.fork() as fork,
    ):
        site["/to-named"] = Reply(status=302, headers={"Location": f"{named}/landed"})
        site["/to-other"] = Reply(status=302, headers={"Location": f"{other}/redirected"})
        site["/frame"], site["/landed"], site["/popup"] = f"<img src={named}/inner><img src={other}/inner>", "In", "Up"
        site["/"] = f"""<img src={named}/image><img src={other}/image><img src={named}/to-other>
            <iframe src={named}/frame></iframe><iframe src={other}/frame></iframe>
            <a href={named}/popup target=_blank>Popup</a> <a href={other}/link>Link</a>"""
        page = await fork.new_page()
        await page.goto(site.url, wait_until="load")
        clicked = (await page.click('link "Link"')).text
        assert "certificate" in clicked and "insecure_hosts" in clicked
        await page.goto(site.url)
        assert "Up" in (await page.click('link "Popup"')).text
        page = await browser.new_page()
        assert (await page.goto(f"{site.url}/to-named")).status == 200
        for url in (f"{other}/direct", f"{named}/to-other"):
            with pytest.raises(NavigationError, match=f"The certificate of {other} is self-signed.*insecure_hosts"):
                await page.goto(url)
    secure = [request for request in site.requests if request.headers["host"] != f"127.0.0.1:{site.port}"]
    assert {f"https://{request.headers['host']}" for request in secure} == {named}
    assert {"/image", "/frame", "/inner", "/popup", "/landed"} <= {request.path for request in secure}


async def test_a_certificate_error_is_told_in_words_and_names_the_option(site, box):
    async with untrusted(site) as (url, _):
        result = await box.call("goto", {"url": url})
    assert f"The certificate of {url} is self-signed" in result.error and "insecure_hosts" in result.error
    assert not site.requests


@pytest.mark.parametrize("executable", BINARIES)
async def test_a_site_that_wants_a_client_certificate_says_so(executable):
    tls = tls_for(trustme.CA(), "127.0.0.1")
    tls.verify_mode = ssl.CERT_REQUIRED

    def refuse(server):
        with suppress(OSError):
            while True:
                client = server.accept()[0]
                with suppress(OSError):
                    tls.wrap_socket(client, server_side=True).close()

    async with Toolbox(browser=Browser(insecure_hosts=["127.0.0.1"], executable=executable)) as box:
        for version, words in (("TLSv1_3", "a client certificate"), ("TLSv1_2", "wants a client certificate")):
            tls.maximum_version = ssl.TLSVersion[version]
            with socket.create_server(("127.0.0.1", 0)) as server:
                threading.Thread(target=refuse, args=[server], daemon=True).start()
                result = await box.call("goto", {"url": f"https://127.0.0.1:{server.getsockname()[1]}/"})
            assert words in result.error
