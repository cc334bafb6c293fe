"""WordPress: a gardening club's blog, with 90 posts and a queue of comments."""

import json
import os
import random
import shutil
from datetime import datetime, timedelta
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from benchmarks.suite.application import PASSWORD, PHP, USER, Application, Records, keyed
from benchmarks.suite.applications.mariadb import MariaDb
from benchmarks.suite.applications.people import address, person
from benchmarks.suite.installing import built_once, run

_HERE = Path(__file__).parent
CATEGORIES = ["Uncategorized", "Events", "Growing", "Recipes"]
AUTHORS = {"greta": "Greta Fischer", "hugo": "Hugo Brennan", "keiko": "Keiko Tanaka"}


def _posts() -> list[dict[str, Any]]:
    chance = random.Random(5)
    crops = ["leeks", "rhubarb", "broad beans", "garlic", "kale", "plums", "squash", "beetroot", "chard", "peas"]
    angles = ["A first try at", "Three ways with", "The trouble with", "In praise of", "A late crop of"]
    angles += ["What to do with", "Swapping", "A good year for", "Storing"]
    titles = [f"{angle} {crop}" for angle, crop in product(angles, crops)]
    chance.shuffle(titles)
    return [
        {
            "id": number,
            "title": title,
            "text": f"{title}: notes from plot {chance.randrange(1, 40)}.",
            "date": str(datetime(2022, 1, 3, 9) + timedelta(number * 11)),
            "author": chance.choice(["greta", "hugo", "hugo", "keiko"]),
            "category": chance.choice(["Events", "Growing", "Growing", "Recipes"]),
        }
        for number, title in enumerate(titles, 1)
    ]


def _comments() -> list[dict[str, Any]]:
    chance = random.Random(6)
    remarks = ["Lovely post, thank you.", "Mine never grow that well.", "When do you sow them?", "I will try this."]
    links = ["", "", " More at https://luckyspins.example/win", " See https://seedswap.example/list"]
    return [
        {
            "id": number,
            "post": chance.randrange(1, 91),
            "name": person(number),
            "email": address(person(number)),
            "text": chance.choice(remarks) + chance.choice(links if number > 8 else [""]),
            "date": str(datetime(2024, 10, 1, 9) + timedelta(hours=number * 7)),
            "approved": int(number <= 8),
        }
        for number in range(1, 59)
    ]


POSTS, COMMENTS = _posts(), _comments()
_OPTIONS = """blogname blogdescription admin_email users_can_register default_role timezone_string date_format
    time_format start_of_week posts_per_page posts_per_rss show_on_front blog_public default_category
    default_comment_status comment_moderation permalink_structure stylesheet"""


def _program() -> Path:
    """Debian's WordPress reads its settings from /etc. This copy reads its own."""
    settings = (_HERE / "wp-config.php").read_text()

    def copy(folder: Path) -> None:
        run("cp", "--recursive", "--dereference", *Path("/usr/share/wordpress").glob("[!.]*"), folder)
        shutil.copy(_HERE / "wp-config.php", folder)

    return built_once("wordpress-program", settings + run("dpkg-query", "-W", "wordpress"), copy)


class WordPress(Application):
    packages = (*PHP, "php-mysql", "mariadb-server", "wordpress", "wordpress-theme-twentytwentyone")

    @cached_property
    def database(self) -> MariaDb:
        return MariaDb(self)

    def seed(self) -> None:
        self.database.create()
        self.database.query("create database blog")
        data = {"categories": CATEGORIES, "authors": AUTHORS, "posts": POSTS, "comments": COMMENTS}
        run(
            *["php", _HERE / "seed.php", _program()],
            input=json.dumps({"user": USER, "password": PASSWORD, **data}),
            env={**os.environ, "DATA": str(self.folder), "URL": self.url},
        )

    def start(self) -> None:
        self.database.start()
        self.serve_php(_program())

    def records(self) -> Records:
        terms = """(select group_concat(name order by name) from wp_term_relationships join wp_term_taxonomy
            using (term_taxonomy_id) join wp_terms using (term_id) where object_id = p.ID and taxonomy = '{}')"""
        queries = {
            "post": f"""select p.ID, post_type as type, post_title as title, post_content as text, post_date as date,
                post_status as status, user_login as author, comment_status, {terms.format("category")} as categories,
                {terms.format("post_tag")} as tags from wp_posts p left join wp_users u on u.ID = post_author
                where post_type in ('post', 'page') and post_status != 'auto-draft'""",
            "comment": "select comment_ID, comment_content as text, comment_approved as status from wp_comments",
            "term": """select term_id, name, taxonomy from wp_terms join wp_term_taxonomy using (term_id)
                where taxonomy in ('category', 'post_tag')""",
            "user": """select user_login, user_email, display_name, meta_value as roles from wp_users
                join wp_usermeta on user_id = ID and meta_key = 'wp_capabilities'""",
            "option": f"""select option_name, option_value as value from wp_options
                where option_name in {tuple(_OPTIONS.split())}""",
        }
        return keyed({table: self.database.query(f"use blog; {statement}") for table, statement in queries.items()})

    def damage(self) -> None:
        self.database.query("update blog.wp_posts set post_status = 'trash' where ID = 90")
