"""Applying the options that change what a site sees: viewport, user agent, locale and time zone."""

from webhand.browser.options import BrowserOptions
from webhand.cdp.connection import Session

DEFAULT_VIEWPORT = (1280, 800)


def emulate(session: Session, options: BrowserOptions, *, is_main_frame: bool, ours: bool) -> None:
    """Send the overrides to a tab, or to an iframe that runs in another process.

    A tab of the user's own (`ours` is False) keeps its size, unless the `viewport` option was given.
    """
    session.send("Emulation.setFocusEmulationEnabled", {"enabled": True})
    viewport = options.get("viewport", DEFAULT_VIEWPORT if ours else None)
    if viewport and is_main_frame:
        width, height = viewport
        size = {"width": width, "height": height, "screenWidth": width, "screenHeight": height}
        scale = {"deviceScaleFactor": options.get("device_scale", 1), "mobile": False}
        session.send("Emulation.setDeviceMetricsOverride", size | scale)
    user_agent, locale = options.get("user_agent"), options.get("locale")
    if user_agent or locale:
        language = {"acceptLanguage": locale} if locale else {}
        session.send("Emulation.setUserAgentOverride", {"userAgent": user_agent or "", **language})
    if locale:
        session.send("Emulation.setLocaleOverride", {"locale": locale})
    if timezone := options.get("timezone"):
        session.send("Emulation.setTimezoneOverride", {"timezoneId": timezone})
