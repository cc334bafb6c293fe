"""phpMyAdmin: a bookshop's database, and a payroll that the user may only read."""

import random
import shutil
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from benchmarks.suite.application import PASSWORD, PHP, USER, Application, Records, keyed
from benchmarks.suite.applications.mariadb import MariaDb
from benchmarks.suite.applications.people import address, person
from benchmarks.suite.installing import built_once, run

_CITIES = ["Ghent", "Porto", "Turin", "Leeds", "Graz"]
CUSTOMERS = [(n, person(n % 110), address(f"{person(n % 110)}{n}"), _CITIES[n % 7 % 5]) for n in range(1, 121)]


def _orders() -> list[tuple[int, int, str, float, str]]:
    chance = random.Random(4)
    return [
        (
            number,
            chance.randrange(1, 121),
            str(date(2024, 1, 1) + timedelta(number // 5)),
            chance.randrange(800, 24000) / 100,
            chance.choice(["paid", "paid", "paid", "refunded"]),
        )
        for number in range(1, 901)
    ]


ORDERS = _orders()
_SCHEMA = f"""
create database bookshop;
create table bookshop.customers (id int primary key, name varchar(80), email varchar(120), city varchar(40));
create table bookshop.orders (id int primary key, customer_id int, placed date, total decimal(8, 2), status varchar(9));
create database payroll;
create table payroll.staff (id int primary key, name varchar(80), salary int);
create user {USER}@localhost identified by '{PASSWORD}';
grant all on bookshop.* to {USER}@localhost;
grant select on payroll.* to {USER}@localhost;
"""
_SETTINGS = """<?php
$cfg['blowfish_secret'] = 'only for a benchmark on loopback';
$cfg['Servers'][1] = ['auth_type' => 'cookie', 'host' => 'localhost', 'socket' => getenv('DATA') . '/mysql.sock'];
$cfg['TempDir'] = getenv('DATA') . '/temp';
$cfg['VersionCheck'] = false;
$cfg['SendErrorReports'] = 'never';
$cfg['LoginCookieValidity'] = 86400;
"""


def _copy_program(folder: Path) -> None:
    """Debian's phpMyAdmin reads its settings from /etc. This copy reads its own."""
    shutil.copytree("/usr/share/phpmyadmin", folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("doc", "locale"))
    paths = folder / "libraries/vendor_config.php"
    paths.write_text(paths.read_text().replace("'/etc/phpmyadmin/config.inc.php'", "ROOT_PATH . 'config.inc.php'"))
    (folder / "config.inc.php").write_text(_SETTINGS)


class PhpMyAdmin(Application):
    packages = (*PHP, "php-mysql", "mariadb-server", "phpmyadmin")

    @cached_property
    def database(self) -> MariaDb:
        return MariaDb(self)

    def seed(self) -> None:
        self.database.create()
        self.database.query(_SCHEMA)
        staff = [(n, person(n + 150), 31000 + n * 1700) for n in range(1, 13)]
        for table, rows in {"bookshop.customers": CUSTOMERS, "bookshop.orders": ORDERS, "payroll.staff": staff}.items():
            self.database.query(f"insert into {table} values {', '.join(map(repr, rows))}")

    def start(self) -> None:
        self.database.start()
        program = built_once("phpmyadmin-program", _SETTINGS + run("dpkg-query", "-W", "phpmyadmin"), _copy_program)
        self.serve_php(program, "session.gc_maxlifetime=86400")

    def records(self) -> Records:
        ours = "where table_schema in ('bookshop', 'payroll')"
        tables: dict[str, list[dict[str, Any]]] = {
            "column": self.database.query(
                f"""select concat(table_name, '.', column_name) as name, column_type as type, is_nullable as nullable,
                column_default as fallback, column_key as indexed from information_schema.columns {ours}"""
            )
        }
        names = f"select concat(table_schema, '.', table_name) as name from information_schema.tables {ours}"
        for table in self.database.query(names):
            tables[table["name"]] = self.database.query(f"select * from {table['name']}")
        return keyed(tables)

    def damage(self) -> None:
        self.database.query("delete from bookshop.orders where id = 900")
