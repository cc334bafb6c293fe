async def test_kerned_digits_in_a_pdf_stay_one_number(box, site):
    table = "<table width=100%>" + "<tr><td>Article 111<td align=right>€50.11" * 2
    await box.call("goto", {"url": site.page(table)})
    [path] = (await box.call("save_pdf")).attachments
    assert (await box.call("read_file", {"path": str(path)})).data.count("Article 111 | €50.11") == 2
