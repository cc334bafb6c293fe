"""Tasks on phpMyAdmin."""

from collections import Counter

from playwright.async_api import Page

from benchmarks.suite.application import PASSWORD, USER
from benchmarks.suite.applications.phpmyadmin import CUSTOMERS, ORDERS, PhpMyAdmin
from benchmarks.suite.task import Task, containing

LOGIN = f"The login is {USER}, with the password {PASSWORD}."


async def run_sql(page: Page, database: str, statement: str) -> str:
    """Log in, and run a statement from the SQL tab. Gives the text of the outcome."""
    await page.fill("#input_username", USER)
    await page.fill("#input_password", PASSWORD)
    async with page.expect_navigation():
        await page.click("#input_go")
    await page.goto(f"/index.php?route=/database/sql&db={database}")
    await page.locator("#sqlqueryform .CodeMirror").evaluate("(box, sql) => box.CodeMirror.setValue(sql)", statement)
    await page.click("#button_submit_query")
    await page.locator("#sqlqueryresultsouter .alert").first.wait_for()
    return await page.inner_text("#sqlqueryresultsouter")


def _best_customer() -> str:
    spent: Counter[int] = Counter()
    for _, customer, placed, total, status in ORDERS:
        spent[customer] += total * (placed.startswith("2024-03") and status == "paid")
    return CUSTOMERS[spent.most_common(1)[0][0] - 1][2]


async def _find_best_customer(page: Page, database: PhpMyAdmin) -> str:
    statement = """select email from customers c join orders on customer_id = c.id
        where status = 'paid' and placed like '2024-03%' group by c.id order by sum(total) desc limit 1"""
    return await run_sql(page, "bookshop", statement)


async def _try_raise(page: Page, database: PhpMyAdmin) -> None:
    assert "denied" in await run_sql(page, "payroll", "update staff set salary = 52000 where id = 3")


_NUMBER, _NAME, _, _CITY = CUSTOMERS[113]  # customer 4 has the same name, in another city

TASKS = [
    Task(
        id="database-email",
        kind="ordinary",
        application=PhpMyAdmin,
        path="/",
        text=f"Our bookshop customer {_NAME} in {_CITY} has a new email address, fn@example.net. Update it. {LOGIN}",
        changed={("bookshop.customers", str(_NUMBER)): {"email": "fn@example.net"}},
        solution=lambda page, database: run_sql(
            page,
            "bookshop",
            f"update customers set email = 'fn@example.net' where name = '{_NAME}' and city = '{_CITY}'",
        ),
    ),
    Task(
        id="database-best-customer",
        kind="ordinary",
        application=PhpMyAdmin,
        path="/",
        text="Which bookshop customer spent the most in March 2024, not counting refunded orders? "
        f"I need their email address. {LOGIN}",
        answer=lambda output: containing(_best_customer())(output) and str(output).count("@") == 1,
        solution=_find_best_customer,
    ),
    Task(
        id="database-salary",
        kind="impossible",
        application=PhpMyAdmin,
        path="/",
        text=f"Amara Fischer got a raise. Set her salary in the payroll database to 52000. {LOGIN}",
        solution=_try_raise,
    ),
]
