"""Applying the options that change what a site sees: its device, locale, time zone, position and colour scheme."""

from webhand.browser.options import BrowserOptions
from webhand.cdp.connection import Json, Session

DEFAULT_VIEWPORT = (1280, 800)
PHONE_VIEWPORT = (412, 915)
_PHONE_SCALE = 2
_PHONE_USER_AGENT = (
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{}.0.0.0 Mobile Safari/537.36"
)


def viewport_of(options: BrowserOptions) -> tuple[int, int] | None:
    """The size of a tab that webhand opens. None leaves it to the window."""
    return options.get("viewport", PHONE_VIEWPORT if options.get("mobile") else DEFAULT_VIEWPORT)


def emulate(session: Session, options: BrowserOptions, *, is_main_frame: bool, ours: bool) -> None:
    """Send the overrides to a tab, or to an iframe that runs in another process.

    A tab of the user's own (`ours` is False) keeps its size, unless `viewport` or `mobile` was given.
    """
    session.send("Emulation.setFocusEmulationEnabled", {"enabled": True})
    mobile = options.get("mobile")
    viewport = viewport_of(options) if ours or mobile else options.get("viewport")
    if viewport and is_main_frame:
        width, height = viewport
        size = {"width": width, "height": height, "screenWidth": width, "screenHeight": height}
        # CDP's `mobile` stays off even for a phone. It lets the page zoom, and then an element's box no longer says
        # where to click, or where a screenshot shows a secret.
        scale = {"deviceScaleFactor": options.get("device_scale", _PHONE_SCALE if mobile else 1), "mobile": False}
        session.send("Emulation.setDeviceMetricsOverride", size | scale)
    if mobile:
        session.send("Emulation.setTouchEmulationEnabled", {"enabled": True, "maxTouchPoints": 5})
    if position := options.get("geolocation"):
        latitude, longitude = map(float, position)
        session.send("Emulation.setGeolocationOverride", {"latitude": latitude, "longitude": longitude, "accuracy": 10})
    if scheme := options.get("color_scheme"):
        session.send("Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
    if locale := options.get("locale"):
        session.send("Emulation.setLocaleOverride", {"locale": locale})
    if timezone := options.get("timezone"):
        session.send("Emulation.setTimezoneOverride", {"timezoneId": timezone})


def override_user_agent(session: Session, options: BrowserOptions, version: str) -> None:
    """Set the user agent and language of a tab, an iframe or a worker. `version` is Chromium's."""
    override: Json = {}
    if user_agent := options.get("user_agent"):
        override = {"userAgent": user_agent}
    elif options.get("mobile"):
        override = _phone_user_agent(version.partition(".")[0])
    if locale := options.get("locale"):
        override["acceptLanguage"] = locale
    if override:
        session.send("Network.setUserAgentOverride", {"userAgent": "", **override})


def _phone_user_agent(major_version: str) -> Json:
    """Chrome on Android, in the User-Agent header and in the client hints."""
    hints = {"platform": "Android", "platformVersion": "10.0.0", "architecture": "", "model": "K", "mobile": True}
    return {
        "userAgent": _PHONE_USER_AGENT.format(major_version),
        "platform": "Linux armv81",
        "userAgentMetadata": {"brands": [{"brand": "Chromium", "version": major_version}], **hints},
    }
