"""Secrets to plant, and the search for any part of them."""

import io
import re

from PIL import Image

# Each part is searched for on its own, so that no encoding or cut hides a leak from the search.
PASSWORD = 'zqxj7/kvwy9&"pfgb4'
TOKEN = "hjqz5-wvxk8-gqzv3"
PARTS = re.findall(r"\w{5}", PASSWORD + " " + TOKEN)
SECRETS = {"password": PASSWORD, "token": TOKEN}


def leaks(text):
    """Each place where a part shows, with its surroundings."""
    text = re.sub(r"iVBORw0KGgo[\w+/=-]+", "", text)
    return sorted({text[max(m.start() - 60, 0) : m.end() + 30] for m in re.finditer("|".join(PARTS), text, re.I)})


def red_pixels(png):
    """The pages draw in red what shows a secret, and nothing else."""
    colours = Image.open(io.BytesIO(png)).convert("RGB").getcolors(1 << 24)
    return sum(count for count, (red, green, _) in colours if red - green > 150)
