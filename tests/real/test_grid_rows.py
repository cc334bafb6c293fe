"""`rows` and `beside` on ag-grid, which draws only the rows and columns in view, and pinned columns apart."""

from tests.real.test_widgets import OTHERS, Files
from tests.support.fetch import npm

GRID = """<div id=table class=ag-theme-quartz style="height: 500px; width: 700px"></div>
<script src="/ag-grid-community/dist/ag-grid-community.min.js"></script>
<script>
const months = Array.from({ length: %d }, (_, n) => ({ headerName: `M${n}`, valueGetter: (p) => p.data.n * 100 + n }));
agGrid.createGrid(table, {
  columnDefs: [
    { field: "name", pinned: "left", filter: true, floatingFilter: true },
    { headerName: "Do", cellRenderer: (p) => `<button onclick="window.hit = ${p.data.n}">Open</button>` },
    { headerName: "Sales", children: months },
  ],
  rowData: Array.from({ length: %d }, (_, n) => ({ name: `Item ${n}`, n })),
  onFirstDataRendered: () => document.body.append("Ready"),
  ...%s,
});
</script>"""


async def open_grid(show, site, columns, rows, options="{}"):
    site.routes = Files(npm(*OTHERS))
    page = await show(GRID % (columns, rows, options))
    await page.wait(text="Ready", seconds=60)
    return page


async def test_every_row_and_column_is_read(show, site):
    page = await open_grid(show, site, 9, 120)
    rows = await page.rows()
    assert [row.cells for row in rows] == [
        {"Name": f"Item {n}", "Do": "Open", **{f"M{m}": str(n * 100 + m) for m in range(9)}} for n in range(120)
    ]
    assert rows[7]["Sales M8"] == "708"
    await page.click('button "Open" beside "Item 1"')
    assert await page.evaluate("hit") == 1
    await page.click(f'button "Open" inside {rows[2].ref}')
    assert await page.evaluate("hit") == 2


async def test_a_grid_with_pages_gives_one_page(show, site):
    page = await open_grid(show, site, 1, 120, "{ pagination: true, paginationPageSize: 50 }")
    assert [row["Name"] for row in await page.rows()] == [f"Item {n}" for n in range(50)]
