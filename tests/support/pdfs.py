"""Small PDFs, written with no library."""


def pdf(*pages, trailer="", page_keys=""):
    """Each page is a list of `(x, y, text)`, in points from the bottom left; or a content stream."""
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    for page in pages:
        if not isinstance(page, str):
            page = "\n".join(f"BT /F 12 Tf {x} {y} Td <{text.encode('cp1252').hex()}> Tj ET" for x, y, text in page)
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents {len(objects) + 2} 0 R"
            f"/Resources<</Font<</F 3 0 R>>>>{page_keys}>>",
            f"<</Length {len(page)}>>\nstream\n{page}\nendstream",
        ]
    text, index = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        index += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    index += f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{trailer}>>\n"
    return f"{text}{index}startxref\n{len(text)}\n%%EOF\n".encode()


def invoice(number, total, due, items=2):
    """The total comes last, so that with many items it is on a later page."""
    rows = [("Item", "Amount"), *((f"Service number {n} as agreed", "1.00") for n in range(items))]
    rows = [(f"Invoice {number}", ""), ("Due date", due), *rows, ("Total", total)]
    pages = [rows[start : start + 40] for start in range(0, len(rows), 40)]
    return pdf(
        *(
            [
                (x, 800 - 18 * line, text)
                for line, row in enumerate(page)
                for x, text in zip((50, 400), row, strict=True)
            ]
            for page in pages
        )
    )
