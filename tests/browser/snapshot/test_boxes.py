async def test_a_box_is_in_the_tabs_viewport_whichever_frame_holds_the_element(show, site):
    site["/inner"] = "<button style='position: absolute; left: 10px; top: 20px; width: 50px; height: 30px'>Pay</button>"
    page = await show("<iframe src=/inner style='position: absolute; left: 100px; top: 200px; border: 0'></iframe>")
    assert await page.bounding_box('button "Pay"') == (110, 220, 160, 250)


async def test_an_element_off_the_screen_has_a_box_only_once_it_is_scrolled_to(show):
    page = await show("<div style='height: 3000px'></div><button>Pay</button>")
    assert await page.bounding_box("button") is None
    assert await page.bounding_box("button", scroll="enabled")
    assert await page.bounding_box("#missing") is None
