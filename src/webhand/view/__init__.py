"""Facts collected from a page, turned into text. No I/O."""
