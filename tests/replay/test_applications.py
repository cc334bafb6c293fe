import re

from tests.support.library import PASSWORD, USER, Library
from tests.support.shopping import SCRIPT
from tests.support.turns import DONE, click, fill, select
from webhand.demo import Shop


async def test_a_shop_order_replays_with_other_data_a_new_coupon_and_its_own_number(stage):
    with Shop() as shop:
        stage.options = {"tools": shop.tools}
        task = "Order %count% of the %item%. Get a coupon code with your tool."
        first = await stage.record(task, *SCRIPT, url=shop.url, output=int, variables={"item": "Desk lamp", "count": 3})
        assert stage.doubts == []
        assert not re.search(f"Desk lamp|{shop.orders[0].coupon}|{first.output}\\b", str(stage.flow["steps"]))

        again = await stage.run(task, output=int, variables={"item": "Blue mug", "count": 12})

        assert again.success and stage.model.requests == [] and again.usage.total_tokens == 0, again
        assert [(order.number, order.items) for order in shop.orders[1:]] == [(again.output, {"Blue mug": 12})]


async def test_django_admin_flows_replay_with_other_data(stage, tmp_path):
    login = [fill("Username:", USER), fill("Password:", "%password%"), click("Log in", "button")]
    stage.options = {"secrets": {"password": PASSWORD}}
    with Library(tmp_path) as library:
        await stage.record(
            f"Log in as {USER} with %password%. Add the book %title% by %author%, published %date%.",
            *login,
            click("Add", beside="Books"),
            fill("Title:", "Sanditon"),
            select("Author:", "%author%"),
            fill("Published:", "%date%"),
            click("Save"),
            DONE,
            url=library.url,
            variables={"title": "Sanditon", "author": "Jane Austen", "date": "1817-03-18"},
        )
        assert stage.doubts == [] and PASSWORD not in stage.path.read_text()
        added = await stage.replay(variables={"title": "Valperga", "author": "Mary Shelley", "date": "1823-02-19"})
        assert added.success and "Valperga" in added.output, added
        assert library.query("select author_id, published from library_book where title = 'Valperga'") == [
            (2, "1823-02-19")
        ]
        refused = await stage.replay(variables={"title": "Lodore", "author": "Mary Shelley", "date": "someday"})
        assert not refused.success and "step 8" in refused.error

        stage.path = tmp_path / "delete.json"
        await stage.record(
            f"Log in as {USER} with %password%. Delete the book %title%.",
            *login,
            click("Books"),
            click("Emma"),
            click("Delete"),
            click("Yes, I’m sure"),
            DONE,
            url=library.url,
            variables={"title": "Emma"},
        )
        deleted = await stage.replay(variables={"title": "Frankenstein"})
        assert deleted.success, deleted
        assert not (await stage.replay(variables={"title": "Frank"})).success
        titles = [title for (title,) in library.query("select title from library_book order by id")]
        assert titles == ["Persuasion", "Mathilda", "Sanditon", "Valperga"]
